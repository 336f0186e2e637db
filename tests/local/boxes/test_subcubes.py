from itertools import combinations

import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.fields.cubes import periodic_cube
from darkmap.io.store import Stored
from darkmap.local.boxes.subcubes import choose_subcubes, in_territory, milky_ways
from darkmap.local.recipes import RECIPES
from darkmap.local.settings import SPLITS, Observers


@pytest.mark.parametrize("sharing", [SPLITS, *combinations(SPLITS, 2)])
@pytest.mark.parametrize(("grid_cells", "cells", "holdout"), [(30, 8, 0.25), (21, 8, 0.5), (17, 4, 0.9)])
def test_splits_of_one_box_share_no_voxel(rng, sharing, grid_cells, cells, holdout):
    corners = rng.integers(grid_cells, size=(3000, 3))
    labels = np.arange(grid_cells**3).reshape((grid_cells,) * 3)
    owners = np.zeros(labels.size, int)
    for split in sharing:
        inside = corners[in_territory(corners, grid_cells, cells, split, sharing, holdout)]
        owners[np.unique([periodic_cube(labels, corner, cells) for corner in inside])] += 1
    assert owners.max() == 1
    assert owners.mean() > 0.9


def test_the_papers_band_is_in_msun_over_h_and_includes_satellites():
    columns = {
        "stellar_mass": np.array([3e10, 5e10, 5e10, 9e10]),
        "central": np.array([1, 1, 0, 1], bool),
        "h": 0.6774,
    }
    galaxies = Stored(columns, {})
    assert list(milky_ways(galaxies, Observers(halo_mass=None, isolation=0))) == [0, 1]
    assert list(milky_ways(galaxies, Observers(**RECIPES["paper"]["observers"]))) == [1, 2, 3]


def test_a_box_too_small_to_share_says_so(split_files, tmp_path, provenance):
    with pytest.raises(InputError, match="room for a train cube"):
        choose_subcubes(
            galaxies=split_files[0],
            output=tmp_path / "a.h5",
            split="train",
            sharing=SPLITS,
            holdout=0.25,
            count=None,
            side=40,
            cells=32,
            observers=Observers(),
            symmetries=1,
            seed=1,
            provenance=provenance,
        )


def test_observers_have_the_milky_ways_halo_and_no_massive_neighbour():
    galaxies = {
        "box": 50.0,
        "h": 0.7,
        "central": np.ones(5, bool),
        "stellar_mass": np.array([4e10] * 4 + [3e11]),
    }
    galaxies["position"] = np.array([(10, 1, 1), (20, 1, 1), (30, 1, 1), (48, 1, 1), (1, 1, 1)], np.float32)
    galaxies["mass"] = np.array([1e12, 3e11, 5e12, 1e12, 2e13])
    assert milky_ways(galaxies, Observers()).tolist() == [0]
    assert milky_ways(galaxies, Observers(halo_mass=None, isolation=0)).tolist() == [0, 1, 2, 3]
