import shutil

import h5py
import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.io.groups import open_groups, read_groups


def test_a_real_partial_catalogue_is_refused(real_data):
    with pytest.raises(InputError, match="lacks 442 of 448 chunks"):
        read_groups(real_data / "tng/TNG100-1/output/groups_099")


def test_real_chunks_renumbered_as_a_whole_catalogue(real_data, tmp_path):
    folder = tmp_path / "groups_099"
    folder.mkdir()
    paths = [folder / f"fof_subhalo_tab_099.{index}.hdf5" for index in range(4)]
    for path, number in zip(paths, (1, 160, 2, 161)):
        shutil.copyfile(real_data / f"tng/TNG100-1/output/groups_099/fof_subhalo_tab_099.{number}.hdf5", path)
    with h5py.File(paths[1]) as first, h5py.File(paths[3]) as second:
        raw = {
            name: np.concatenate([first["Subhalo"][name], second["Subhalo"][name]])
            for name in first["Subhalo"]
        }
        sizes = [file["Group/GroupNsubs"][()] for file in (first, second)]
    starts = np.split(np.cumsum(np.concatenate([[0], *sizes]))[:-1] // 2, [len(sizes[0])])
    for index, path in enumerate(paths):
        with h5py.File(path, "r+") as file:
            file["Header"].attrs.update(
                NumFiles=4, Nsubgroups_Total=len(raw["SubhaloMass"]), Ngroups_Total=sum(map(len, sizes))
            )
            if index % 2:
                file["Group/GroupFirstSub"][:] = starts[index // 2]

    found = read_groups(folder)

    assert (found.frame.box, found.frame.h) == (75, 0.6774)
    np.testing.assert_allclose(found.position, raw["SubhaloPos"] / 1000, rtol=1e-6)
    np.testing.assert_allclose(found.mass, raw["SubhaloMass"] * 1e10, rtol=1e-4)
    np.testing.assert_array_equal(found.velocity, raw["SubhaloVel"])
    np.testing.assert_array_equal(np.isfinite(found.magnitude), raw["SubhaloLenType"][:, 4] > 0)
    np.testing.assert_array_equal(found.genuine, raw["SubhaloFlag"])
    np.testing.assert_array_equal(np.flatnonzero(found.central), np.concatenate(starts))
    assert open_groups(folder).particle_mass == pytest.approx(5.05574296e6, rel=1e-4)
    assert -24 < found.magnitude.min() < -21


def test_any_file_names_and_the_newer_header(box, tmp_path):
    for path in (box / "groups_099").iterdir():
        with h5py.File(
            shutil.copy(path, tmp_path / path.name.replace("fof_subhalo_tab", "haloes")), "r+"
        ) as file:
            for scope in ("Total", "ThisFile"):
                file["Header"].attrs[f"Nsubhalos_{scope}"] = file["Header"].attrs.pop(f"Nsubgroups_{scope}")
    np.testing.assert_array_equal(read_groups(tmp_path).position, read_groups(box / "groups_099").position)


def test_other_units_and_a_catalogue_of_two_particle_types(box, tmp_path):
    for path in (box / "groups_099").iterdir():
        with h5py.File(shutil.copy(path, tmp_path), "r+") as file:
            file["Header"].attrs.update(UnitMass_in_g=1.98841e33, UnitVelocity_in_cm_per_s=100.0)
            file["Subhalo/SubhaloMassType"] = file["Subhalo"].pop("SubhaloMassType")[:, :2] * 1e10
            file["Subhalo/SubhaloVel"][...] *= 1000
    usual, found = read_groups(box / "groups_099"), read_groups(tmp_path)
    np.testing.assert_allclose(found.velocity, usual.velocity, rtol=1e-6)
    np.testing.assert_allclose(found.mass, usual.mass - usual.stellar_mass, rtol=1e-4)
    assert not found.stellar_mass.any()
