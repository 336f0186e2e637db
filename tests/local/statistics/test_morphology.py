import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from darkmap.fields.cubes import voxel_positions
from darkmap.local.statistics.morphology import web_shape


def test_a_field_of_rods_has_more_filaments_than_one_of_balls_or_of_sheets(rng):
    noise = rng.standard_normal((56, 56, 56), np.float32)
    rods, balls, sheets = (
        web_shape(gaussian_filter(noise, sigma, mode="wrap"))[0] for sigma in ((1, 1, 12), 1, (1, 12, 12))
    )
    assert max(balls, sheets) < 0.6 * rods


def test_each_minimum_of_a_lattice_is_a_void():
    waves = np.cos(2 * np.pi * voxel_positions(56, 56) / (15.7, 16.1, 16.3), dtype=np.float32)
    assert web_shape(waves.sum(axis=-1))[1] == 4**3


def test_the_shape_ignores_the_scale_of_the_density(rng):
    density = rng.lognormal(0, 1, (32, 32, 32)).astype(np.float32)
    assert web_shape(8 * density) == pytest.approx(web_shape(density))
