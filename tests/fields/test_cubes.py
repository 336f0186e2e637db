from itertools import product

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from scipy.ndimage import gaussian_filter

from darkmap.fields.cubes import (
    SYMMETRIES,
    periodic_cube,
    periodic_neighbours,
    scatter,
    smooth,
    voxel_positions,
)
from darkmap.fields.frames import angles, off_plane, to_galactic, to_supergalactic, unit_vectors


def histogram(points):
    return np.histogramdd(points, 6, [(-3, 3)] * 3)[0]


def test_symmetries_move_points_and_voxels_alike(rng):
    points = rng.uniform(-3, 3, (300, 3))
    cubes = [symmetry.of_cube(histogram(points)) for symmetry in SYMMETRIES]
    for symmetry, cube in zip(SYMMETRIES, cubes):
        np.testing.assert_array_equal(histogram(symmetry.of_vectors(points)), cube)
    assert len({cube.tobytes() for cube in cubes}) == 48
    np.testing.assert_array_equal(cubes[0], histogram(points))
    assert {symmetry.axes for symmetry in SYMMETRIES[:24]} == {(0, 1, 2), (1, 2, 0), (2, 0, 1)}


@pytest.mark.parametrize("cells", [4, 10])
def test_periodic_cube_equals_a_rolled_grid(rng, cells):
    grid = rng.random((10, 10, 10))
    for corner in rng.integers(10, size=(30, 3)):
        rolled = np.roll(grid, cells // 2 - corner, (0, 1, 2))[:cells, :cells, :cells]
        np.testing.assert_array_equal(periodic_cube(grid, corner, cells), rolled)


@pytest.mark.parametrize("reach", [2.0, 5.0, 11.0])
def test_neighbours_include_every_periodic_image(rng, reach):
    positions, origin = rng.uniform(0, 10, (200, 3)), rng.uniform(0, 10, 3)
    images = (
        np.concatenate([positions + 10 * np.array(shift) for shift in product(range(-2, 3), repeat=3)])
        - origin
    )
    expected = images[(np.abs(images) < reach).all(axis=1)]
    rows, offsets = periodic_neighbours(positions, origin, 10.0, reach)
    np.testing.assert_allclose(np.sort(offsets, axis=0), np.sort(expected, axis=0), atol=1e-5)
    np.testing.assert_allclose((offsets + origin - positions[rows] + 5) % 10, 5, atol=1e-5)


def test_scatter_bins_like_numpy_and_keeps_the_centroid(rng):
    points = rng.uniform(-4, 4, (500, 3))
    cube = np.zeros((6, 6, 6))
    scatter(cube, 6.0, points, np.ones(500), False)
    np.testing.assert_array_equal(cube, histogram(points))
    cube[...] = 0
    scatter(cube, 6.0, points / 2, np.ones(500), True)
    np.testing.assert_allclose(np.tensordot(cube, voxel_positions(6, 6.0), 3), points.sum(axis=0) / 2)


def test_smoothing_equals_scipy_over_the_cube(rng):
    cube = rng.random((20, 20, 20), np.float32)
    inside, weight = (
        gaussian_filter(field, 1.7, mode="constant", truncate=8) for field in (cube, np.ones_like(cube))
    )
    np.testing.assert_allclose(smooth(cube, 1.7), inside / weight, rtol=1e-5)


def test_frames_agree_with_astropy(rng):
    glon, glat = rng.uniform(0, 360, 100), rng.uniform(-90, 90, 100)
    expected = SkyCoord(glon, glat, unit="deg", frame="galactic").supergalactic.cartesian.xyz.value.T
    np.testing.assert_allclose(to_supergalactic(unit_vectors(glon, glat)), expected, atol=1e-12)
    np.testing.assert_allclose(angles(to_galactic(expected)), (glon, glat), atol=1e-9)
    np.testing.assert_array_equal(off_plane(expected, 10), np.abs(glat) > 10)
