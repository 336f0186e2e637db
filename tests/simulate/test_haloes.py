import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from darkmap.simulate.haloes import friends_of_friends


@pytest.mark.parametrize("link", [0.15, 0.4])
def test_groups_equal_scipy_connected_components(rng, link):
    centres = np.concatenate([rng.uniform(0, 10, (20, 3)), [[0, 0, 0], [5, 5, 0], [0, 5, 5], [5, 0, 5]]])
    positions = (centres[rng.integers(24, size=5000)] + rng.normal(0, 0.4, (5000, 3))) % 10
    pairs = KDTree(positions, boxsize=10).query_pairs(link, output_type="ndarray")
    expected = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (5000, 5000)), directed=False)[
        1
    ]
    large = np.bincount(expected)[expected] >= 5

    halo = friends_of_friends(positions, 10, link, minimum=5)

    np.testing.assert_array_equal(halo >= 0, large)
    assert len(set(zip(halo[large], expected[large]))) == len(set(halo[large])) == len(set(expected[large]))
    assert (np.diff(np.bincount(halo[large])) <= 0).all()
