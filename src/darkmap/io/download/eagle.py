"""EAGLE's public release: the particles as one tar archive, and the galaxies from its database."""

import base64
import json
import logging
import os
import shutil
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.chunks import attribute, first_rows
from darkmap.io.download.transfer import (
    BLOCK_BYTES,
    TransientError,
    fetch,
    request,
    resumes_at,
    retrying,
    secret,
)
from darkmap.io.eagle import DATABASE_COLUMNS, OPTIONAL_COLUMNS, read_database
from darkmap.io.layouts import CHUNK_NAME
from darkmap.io.snapshot import COORDINATES, VELOCITIES, open_snapshot
from darkmap.io.store import create_hdf5, open_hdf5

log = logging.getLogger(__name__)


def download_eagle(run: str, snapshot: Path, galaxies: Path) -> None:
    """Fetch snapshot 28 of a run into a folder, and its galaxies into a CSV file."""
    user = secret("EAGLE_USER", "the user name of your account for EAGLE's database")
    password = secret("EAGLE_PASSWORD", "the password of that account")
    login = {"Authorization": f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"}
    _download_galaxies(run, galaxies, login)
    base = os.environ.get("DARKMAP_EAGLE_URL", "https://dataweb.cosma.dur.ac.uk:8443/eagle-snapshots")
    _download_particles(f"{base}/download?run={run}&snapnum=28", snapshot, login)
    read_database(galaxies, open_snapshot(snapshot))


def _download_galaxies(run: str, path: Path, login: Mapping[str, str]) -> None:
    if path.exists():
        return
    base = os.environ.get("DARKMAP_EAGLE_DATABASE_URL", "https://virgodb.cosma.dur.ac.uk:8443/Eagle")

    def query(columns: str) -> str:
        sql = f"SELECT {columns} FROM {run}_SubHalo WHERE SnapNum = 28 AND Spurious = 0 AND MassType_Star > 0"
        return f"{base}/?{urlencode({'action': 'doQuery', 'SQL': sql})}"

    def complete(draft: Path) -> None:
        if (rows := len(_rows(draft))) != expected:
            raise InputError(f"{rows} rows of {expected}")

    count = path.with_name(".count.csv")
    fetch(query("COUNT(*) AS galaxies"), count, _rows, login)
    expected = int(_rows(count)[0])
    # A fixed order lets a transfer resume.
    fetch(query(", ".join(DATABASE_COLUMNS + OPTIONAL_COLUMNS)) + "+ORDER+BY+GalaxyID", path, complete, login)
    count.unlink()


def _rows(path: Path) -> list[str]:
    """Return the data lines of one of the database's replies."""
    text = path.read_text(errors="replace")
    rows = [line for line in text.splitlines() if line and not line.startswith("#")][1:]
    if not (text.startswith("#OK") and text.endswith("\n") and rows):
        raise InputError(f"the database answered {text[:200]!r}")
    return rows


def _download_particles(url: str, folder: Path, login: Mapping[str, str]) -> None:
    """Stream the archive, and keep only the dark matter's positions and velocities of each member.

    Where each member starts is kept on disk, and an attempt begins at the first one that is missing.
    """
    bookmarks = folder / ".offsets.json"
    folder.mkdir(parents=True, exist_ok=True)
    # The empty name stands for the first member not yet seen.
    starts = json.loads(bookmarks.read_text()) if bookmarks.exists() else {"": 0}

    def offset() -> int:
        return min(start for name, start in starts.items() if not (folder / name).is_file())

    def attempt() -> None:
        start = offset()
        with request(url, login, {"Range": f"bytes={start}-"} if start else {}) as response:
            start = start if resumes_at(response, start) else 0
            try:
                with tarfile.open(fileobj=response.raw, mode="r|", bufsize=BLOCK_BYTES) as archive:
                    for member in archive:
                        path = folder / Path(member.name).name
                        if member.isfile() and CHUNK_NAME.fullmatch(path.name) and not path.exists():
                            _keep_dark_matter(archive.extractfile(member), path)
                            starts.update(
                                {
                                    path.name: start + member.offset,
                                    "": max(starts[""], start + archive.offset),
                                }
                            )
                            with atomic(bookmarks) as draft:
                                draft.write_text(json.dumps(starts))
                            if _is_whole(folder):
                                return
            except (tarfile.TarError, InputError) as error:
                raise TransientError(f"a damaged archive ({error})") from None
        if not _is_whole(folder):
            raise TransientError("an archive that ended early")

    if not _is_whole(folder):
        retrying(url, attempt, offset)


def _is_whole(folder: Path) -> bool:
    chunks = list(folder.glob("[!.]*.hdf5"))
    if not chunks:
        return False
    with open_hdf5(chunks[0]) as file:
        return len(chunks) >= attribute(file, "Header/NumFilesPerSnapshot")


def _keep_dark_matter(member: IO[bytes] | None, path: Path) -> None:
    assert member
    with atomic(path) as draft:
        whole = draft.with_name("whole.hdf5")
        with whole.open("wb") as copy:
            shutil.copyfileobj(member, copy, BLOCK_BYTES)
        with open_hdf5(whole) as source, create_hdf5(draft) as kept:
            first_rows(source, COORDINATES, attribute(source, "Header/NumPart_ThisFile")[1])
            for name in ("Header", "Units", COORDINATES, *VELOCITIES):
                if name in source:
                    source.copy(name, kept, name=name)
    log.info("Fetched %s", path)
