import base64
import gzip
import io
import logging
import tarfile

import h5py
import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog
from darkmap.io.download.catalogs import download_catalog
from darkmap.io.download.eagle import download_eagle
from darkmap.io.download.tng import download_tng
from darkmap.io.download.transfer import fetch
from darkmap.io.groups import read_groups
from darkmap.io.snapshot import open_snapshot
from darkmap.io.subhaloes import read_subhaloes

BODY = np.random.default_rng(0).bytes(300_000)
KEY = {"api-key": "key-0123456789"}


def is_body(path):
    if path.read_bytes() != BODY:
        raise InputError("not the body")


def particles(folder):
    snapshot = open_snapshot(folder)
    return np.concatenate([snapshot.read(chunk).positions for chunk in np.flatnonzero(snapshot.counts)])


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("fault", ["cut", "stall", "end early", "garble", 503, 429])
def test_a_fault_is_retried(serve, tmp_path, fault, ranges):
    server = serve()
    server.files["/a"], server.faults["/a"], server.ranges = BODY, [fault], ranges
    fetch(f"{server.url}/a", tmp_path / "a", is_body)
    assert (tmp_path / "a").read_bytes() == BODY
    assert server.requests[1][1].get("Range") == ("bytes=180000-" if fault in ("cut", "stall") else None)


def test_a_later_run_goes_on_from_what_arrived_unless_the_file_changed(serve, tmp_path):
    server = serve()
    for name, first in {"same": BODY, "changed": BODY[::-1]}.items():
        server.files[f"/{name}"], server.faults[f"/{name}"] = first, ["cut", *[503] * 5]
        with pytest.raises(InputError, match="failed 6 times, the last with HTTP 503"):
            fetch(f"{server.url}/{name}", tmp_path / name, is_body)
        assert not (tmp_path / name).exists()
        server.files[f"/{name}"] = BODY
        server.requests.clear()
        fetch(f"{server.url}/{name}", tmp_path / name, is_body)
        assert [headers["Range"] for _, headers in server.requests] == ["bytes=180000-"]


def test_a_refusal_is_final(serve, tmp_path):
    server = serve()
    server.faults["/a"] = [401]
    with pytest.raises(InputError, match=r"refused the request \(HTTP 401\)"):
        fetch(f"{server.url}/a", tmp_path / "a", is_body, KEY)
    assert len(server.requests) == 1


def test_credentials_never_travel_without_https(serve, tmp_path):
    secure, plain = serve(), serve(secure=False)
    secure.files["/a"] = f"{plain.url}/a"
    for server in (plain, secure):
        with pytest.raises(InputError, match="without HTTPS"):
            fetch(f"{server.url}/a", tmp_path / "a", is_body, KEY)
    assert not plain.requests


@pytest.mark.parametrize("whole_fields", [True, False])
def test_tng_arrives_whole_and_the_key_stays_with_the_api(
    tng, box, tmp_path, caplog, monkeypatch, whole_fields
):
    api, data = tng
    monkeypatch.setattr(logging.getLogger("darkmap"), "propagate", True)
    caplog.set_level(logging.INFO)
    data.faults["/signed-token/2"] = [403, "stall", "cut"]
    api.faults["/TNG60-1/files/groupcat-99/?Subhalo=SubhaloVel"] = [504] * (1 if whole_fields else 6)
    snapshot, groups = tmp_path / "snapdir_099", tmp_path / "groups_099"

    download_tng("TNG60-1", snapshot, groups)

    np.testing.assert_array_equal(particles(snapshot), particles(box / "snapdir_099"))
    np.testing.assert_equal(vars(read_groups(groups)), vars(read_groups(box / "groups_099")))
    assert len(list(groups.glob("*.hdf5"))) == (1 if whole_fields else 12)
    assert all(headers["api-key"] == KEY["api-key"] for _, headers in api.requests)
    assert KEY["api-key"] not in repr(data.requests)
    assert "trying again" in caplog.text
    assert KEY["api-key"] not in caplog.text and "signed-token" not in caplog.text
    api.requests.clear()
    download_tng("TNG60-1", snapshot, groups)
    assert not api.requests
    max(groups.glob("*.hdf5")).unlink()
    download_tng("TNG60-1", snapshot, groups)
    np.testing.assert_equal(vars(read_groups(groups)), vars(read_groups(box / "groups_099")))


def test_a_missing_key_is_named(serve, tmp_path, monkeypatch):
    serve()
    monkeypatch.delenv("TNG_API_KEY", raising=False)
    with pytest.raises(InputError, match="TNG_API_KEY"):
        download_tng("TNG60-1", tmp_path / "a", tmp_path / "b")


@pytest.mark.parametrize("ranges", [True, False])
def test_eagle_keeps_the_dark_matter_and_counts_the_galaxies(
    serve, eagle_snapshot, eagle_galaxies, tmp_path, monkeypatch, ranges
):
    monkeypatch.setenv("EAGLE_USER", "me")
    monkeypatch.setenv("EAGLE_PASSWORD", "secret")
    monkeypatch.setattr("darkmap.io.download.eagle.BLOCK_BYTES", 4096)
    server, packed = serve(), io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.add(eagle_snapshot, "RefL0100N1504/snapshot_028_z000p000")
    path = "/download?run=RefL0100N1504&snapnum=28"
    server.files[path], server.faults[path], server.ranges = (
        packed.getvalue(),
        ["end early", 502, "cut"],
        ranges,
    )
    tables = [eagle_galaxies[:150], eagle_galaxies]  # the first reply ends cleanly, but early

    def answer(path):
        if "doQuery" in path:
            return (
                "#OK\n" + ("galaxies\n200\n" if "COUNT" in path else tables.pop(0).to_csv(index=False))
            ).encode()

    server.fallback = answer
    snapshot, galaxies = tmp_path / "out/snapshot", tmp_path / "out/galaxies.csv"

    download_eagle("RefL0100N1504", snapshot, galaxies)

    np.testing.assert_array_equal(particles(snapshot), particles(eagle_snapshot))
    with h5py.File(snapshot / "snap_028_z000p000.0.hdf5") as file:
        assert set(file) == {"Header", "Units", "PartType1"}
    assert len(read_subhaloes(galaxies, open_snapshot(snapshot)).mass) == 200
    assert {headers["Authorization"] for _, headers in server.requests} == {
        f"Basic {base64.b64encode(b'me:secret').decode()}"
    }
    assert "Range" in server.requests[-1][1]

    (snapshot / "snap_028_z000p000.1.hdf5").unlink()
    download_eagle("RefL0100N1504", snapshot, galaxies)
    assert open_snapshot(snapshot).counts == [3000, 0, 2000]


def test_the_real_kt2017_as_cds_serves_it(serve, real_data, tmp_path):
    server = serve()
    for name in ("ReadMe", "table3.dat.gz"):
        server.files[f"/J/ApJ/843/16/{name}"] = (real_data / "catalogs/kt2017" / name).read_bytes()
        server.faults[f"/J/ApJ/843/16/{name}"] = ["end early"] * (name != "ReadMe")
    download_catalog("kt2017", tmp_path / "table3.dat")
    assert (tmp_path / "table3.dat").read_bytes() == gzip.decompress(
        server.files["/J/ApJ/843/16/table3.dat.gz"]
    )


CF3_COLUMNS = [
    (1, 7, "I7", "---", "PGC", "41220", "4"),
    (18, 22, "F5.2", "mag", "DM", "31.05", "33.52"),
    (24, 27, "F4.2", "mag", "e_DM", "0.12", "0.40"),
    (113, 120, "F8.4", "deg", "GLON", "286.9222", "107.8322"),
    (122, 129, "F8.4", "deg", "GLAT", "70.1961", "-38.2729"),
    (154, 158, "F5.3", "mag", "Ab", "0.080", "0.300"),
    (160, 164, "F5.2", "mag", "Bmag", "9.28", "0.00"),
    (172, 176, "I5", "km/s", "HV", "978", "4458"),
    (178, 182, "I5", "km/s", "Vgsr", "905", "4638"),
    (224, 228, "F5.2", "mag", "<DM>", "31.01", "33.52"),
]


def test_cf3_in_its_fixed_width_layout(serve, tmp_path):
    rule = "-" * 80
    readme = [
        *(
            "File Summary:",
            rule,
            " FileName  Lrecl  Records  Explanations",
            rule,
            "table3.dat   406    2   Galaxies",
            rule,
            "",
        ),
        *(
            "Byte-by-byte Description of file: table3.dat",
            rule,
            "   Bytes Format Units   Label  Explanations",
            rule,
        ),
        *(
            f"{first:4}-{last:3}  {form:6} {unit:6} {label:8} A column"
            for first, last, form, unit, label, *_ in CF3_COLUMNS
        ),
        rule,
    ]
    rows = ["", ""]
    for _, last, _, _, _, *values in CF3_COLUMNS:
        rows = [row + value.rjust(last - len(row)) for row, value in zip(rows, values)]
    server = serve()
    server.files["/J/AJ/152/50/ReadMe"] = "\n".join(readme).encode()
    server.files["/J/AJ/152/50/table3.dat"] = "".join(f"{row:406}\n" for row in rows).encode()
    download_catalog("cf3", tmp_path / "table3.dat")
    expected = [
        (41220, 286.9222, 70.1961, 31.05, 0.12, 905, 9.2),
        (4, 107.8322, -38.2729, 33.52, 0.4, 4638, np.nan),
    ]
    np.testing.assert_allclose(read_catalog(tmp_path / "table3.dat").to_pandas(), expected)


def test_cf4_is_kept_only_when_whole(serve, tmp_path):
    head = "#Column\tPGC\t(I7)\tThe number\n\nPGC\tVcmb\tDM\te_DM\tGLON\tGLAT\n"
    head += " \tkm/s\tmag\tmag\tdeg\tdeg\n---\t---\t---\t---\t---\t---\n"
    replies = [
        head + "".join(f"{row + 1}\t 900\t31.0\t0.3\t10.0\t+50.0\n" for row in range(count))
        for count in (9999, 55_877)
    ]
    server = serve()
    server.fallback = lambda path: replies.pop(0).encode()
    download_catalog("cf4", tmp_path / "table2.tsv")
    assert (tmp_path / "table2.tsv").read_text().count("+50.0") == 55_877
    assert "-out.max=unlimited" in server.requests[0][0]
