import json

import h5py
import healpy
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.products import Layer, read_cubes, read_sky, write_cubes, write_sky
from darkmap.io.store import read_arrays, read_document, write_arrays, write_document


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("result.txt", "old")]


def test_large_arrays_are_mapped_and_equal(tmp_path, rng, provenance):
    values = {"large": rng.random((130, 130, 130), np.float32), "small": np.arange(3), "name": "x"}
    write_arrays(tmp_path / "a.h5", values, provenance)
    stored = read_arrays(tmp_path / "a.h5")
    assert isinstance(stored["large"].base, np.memmap)
    np.testing.assert_equal(stored.values, values)
    assert stored.provenance == provenance


def test_a_newer_format_is_refused(tmp_path, provenance):
    write_arrays(tmp_path / "a.h5", {}, provenance)
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match=r"a\.h5 has format version 99"):
        read_arrays(tmp_path / "a.h5")


def test_documents_are_strict_json(tmp_path, provenance):
    write_document(tmp_path / "a.json", {"values": np.array([1, np.nan])}, provenance)
    assert json.loads((tmp_path / "a.json").read_text())["values"] == [1, None]
    assert read_document(tmp_path / "a.json").provenance == provenance


def test_astropy_finds_a_voxel_at_its_supergalactic_position(tmp_path, provenance):
    cube = np.zeros((8, 8, 8))
    cube[1, 6, 4] = 1
    provenance = provenance | {"catalog": "gala\N{LATIN SMALL LETTER E WITH ACUTE}'s  list " * 9}
    write_cubes(tmp_path / "a.fits", {"DENSITY": Layer(cube, "")}, 16, provenance)
    data, header = fits.getdata(tmp_path / "a.fits", header=True)
    assert WCS(header).array_index_to_world_values(*np.argwhere(data)[0]) == (-5, 5, 1)
    assert header["SIMULATN"] == "a test box"
    stored = read_cubes(tmp_path / "a.fits")
    np.testing.assert_array_equal(stored["DENSITY"], cube)
    assert stored.provenance == provenance


def test_healpy_reads_the_shells(tmp_path, provenance):
    maps = np.array(healpy.pix2ang(4, np.arange(192), nest=True))
    write_sky(tmp_path / "a.fits", {"COLUMN": Layer(maps, "")}, (0.7, 4, 8), provenance)
    ring = healpy.read_map(tmp_path / "a.fits", field=None)
    np.testing.assert_allclose(ring, healpy.pix2ang(4, np.arange(192)), rtol=1e-6)
    assert read_sky(tmp_path / "a.fits")["edges"] == [0.7, 4, 8]


def test_an_array_that_claims_an_absurd_size_is_refused(tmp_path, provenance):
    write_arrays(tmp_path / "big.h5", {}, provenance)
    with h5py.File(tmp_path / "big.h5", "r+") as file:
        file.create_dataset("cube", (10**5,) * 3, float, chunks=True)
    with pytest.raises(InputError, match=r"cube of .*big.h5 needs 8,000,000 GB"):
        read_arrays(tmp_path / "big.h5")
