import numpy as np
import pytest
from scipy.spatial import cKDTree

from darkmap.fields.neighbours import neighbour_radii

CLOUDS = {
    "uniform": lambda rng, count: rng.random((count, 3)),
    "clustered across the faces": lambda rng, count: (rng.random((count, 3)) - 0.5) ** 5 % 1,
    "on a coarse lattice": lambda rng, count: rng.integers(4, size=(count, 3)) / 4,
    "flat": lambda rng, count: rng.random((count, 3)) * [1, 0, 1],
    "half in one point": lambda rng, count: rng.random((count, 3)) * (rng.random((count, 1)) < 0.5),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("count", [32, 33, 49, 700, 12_345])
def test_radii_equal_scipys(rng, cloud, count):
    positions = (25 * CLOUDS[cloud](rng, count)).astype(np.float32) % 25
    order, radii = neighbour_radii(positions, 25, 32)
    np.testing.assert_array_equal(np.sort(order), np.arange(count))
    np.testing.assert_allclose(
        radii, cKDTree(positions, boxsize=25).query(positions[order], [32])[0][:, 0], atol=5e-6
    )
