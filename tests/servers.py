"""Loopback servers that stand in for the data services, and misbehave on request."""

import contextlib
import io
import json
import ssl
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus

import h5py
import numpy as np
import pytest
import trustme

ADDRESSES = ("TNG", "EAGLE", "EAGLE_DATABASE", "CDS", "VIZIER", "CAMELS", "MGCNN")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote_plus(self.path)
        server.requests.append((path, dict(self.headers)))
        fault = server.faults[path].pop(0) if server.faults[path] else None
        body = server.files.get(path, server.fallback(path))
        if isinstance(fault, int) or body is None:
            return self.send_error(fault or 404)
        if isinstance(body, str):
            self.send_response(302)
            self.send_header("Location", body)
            return self.end_headers()
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        start *= self.headers.get("If-Range", f'"{hash(body)}"') == f'"{hash(body)}"'
        self.send_response(206 if start else 200)
        self.send_header("ETag", f'"{hash(body)}"')
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if fault != "end early":
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        body = body[start:]
        with contextlib.suppress(OSError):
            self.wfile.write(
                bytes(len(body)) if fault == "garble" else body[: len(body) * 3 // 5] if fault else body
            )
        if fault == "stall":
            server.closing.wait(10)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Start a server. Its `files` map paths to bytes or to a redirect, and `faults` to what happens first."""
    authority, servers = trustme.CA(), []
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("darkmap.io.download.transfer.FIRST_PAUSE", 0.0)
    monkeypatch.setattr("darkmap.io.download.transfer.TIMEOUT", 1.0)

    def serve(secure=True):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if secure:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' * secure}://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.requests = {}, defaultdict(list), []
        server.ranges, server.fallback, server.closing = True, lambda path: None, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        if not servers:  # the first stands in for every service
            for name in ADDRESSES:
                monkeypatch.setenv(f"DARKMAP_{name}_URL", server.url)
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.closing.set()
        server.shutdown()
        server.server_close()


def hdf5_bytes(source, names):
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for name in names:
            file[name] = source[name] if isinstance(source, dict) else source[name][()]
        if not isinstance(source, dict):
            source.copy("Header", file)
    return buffer.getvalue()


@pytest.fixture
def tng(serve, box, monkeypatch):
    """The API and the data host of a run named TNG60-1, which is the small built-in box."""
    monkeypatch.setenv("TNG_API_KEY", "key-0123456789")
    api, data = serve(), serve()
    files = {
        f"{kind}-99/": json.dumps({"count": 12, "files": ["x"] * 12}).encode()
        for kind in ("snapshot", "groupcat")
    }
    fields = defaultdict(list)
    for chunk in range(12):
        with h5py.File(box / f"snapdir_099/snap_099.{chunk}.hdf5") as file:
            files[f"snapshot-99.{chunk}.hdf5?dm=Coordinates,Velocities"] = hdf5_bytes(
                file, ["PartType1/Coordinates", "PartType1/Velocities"]
            )
        path = box / f"groups_099/fof_subhalo_tab_099.{chunk}.hdf5"
        files[f"groupcat-99.{chunk}.hdf5"] = path.read_bytes()
        with h5py.File(path) as file:
            for kind in ("Group", "Subhalo"):
                for name, values in file[kind].items():
                    fields[f"{kind}/{name}"].append(values[()])
    for field, parts in fields.items():
        files[f"groupcat-99/?{field.replace('/', '=')}"] = hdf5_bytes({field: np.concatenate(parts)}, [field])
    for index, (name, body) in enumerate(files.items()):
        data.files[f"/signed-token/{index}"] = body
        api.files[f"/TNG60-1/files/{name}"] = f"{data.url}/signed-token/{index}"
    return api, data
