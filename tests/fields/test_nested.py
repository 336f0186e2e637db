import numpy as np
import pytest
from scipy.special import erf

from darkmap.fields.cubes import assigned, voxel_positions
from darkmap.fields.nested import cone_rays, ray_integrals, smoothed_at
from darkmap.fields.tides import tidal_tensors

SIDES = (216, 40, 20)


@pytest.mark.parametrize("scale", [0.5, 2, 5])
def test_a_wave_is_damped_as_by_the_stated_gaussian_on_every_level_that_resolves_it(rng, scale):
    k, points = 0.6 / scale, rng.uniform(-1, 1, (600, 3)) * np.repeat([6, 15, 70], 200)[:, None]
    # Cloud-in-cell assignment multiplies a wave by the square of a sinc.
    cubes = [
        (
            side,
            np.float32(np.cos(k * voxel_positions(64, side)[..., 0]) * np.sinc(k * side / 128 / np.pi) ** 2),
        )
        for side in SIDES
    ]
    found, resolved = smoothed_at(cubes, points, scale), (np.abs(points).max(axis=1) <= 20) | (scale > 1.95)
    assert np.array_equal(np.isfinite(found), resolved)
    inside = resolved & ((np.abs(points).max(axis=1) < 18) | (scale > 1.95))
    expected = np.cos(k * points[inside, 0]) * np.exp(-(0.6**2) / 2)
    assert np.sqrt(np.mean((found[inside] - expected) ** 2)) < 0.03


@pytest.mark.parametrize("place", [(3, -2, 5), (17, 0, 4), (25, 3, 0)])
def test_a_point_mass_has_newtons_tides_whichever_levels_hold_it(rng, place):
    scale, mass, centre = 3.0, 2000.0, np.array([place], float)
    cubes = [(side, 1 + assigned(64, side, centre, np.array([mass * (64 / side) ** 3]))) for side in SIDES]
    direction = rng.normal(size=(50, 3))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    radius, x = 12.0, 12.0 / scale
    across = mass * (erf(x / 2**0.5) - (2 / np.pi) ** 0.5 * x * np.exp(-(x**2) / 2)) / (4 * np.pi * radius**3)
    expected = across * (np.eye(3) - 3 * direction[:, :, None] * direction[:, None])
    errors = tidal_tensors(cubes, centre + radius * direction, scale) - expected
    assert np.sqrt(np.mean(errors**2)) < 0.12 * across


def test_a_cone_holds_the_whole_of_a_blob_within_it_and_none_of_one_beside_it():
    centre, angle = np.array([0, 9.0, 9.0]), np.radians(20)
    blobs = (np.exp(-np.sum((voxel_positions(64, side) - centre) ** 2, axis=-1) / 2) for side in SIDES[1:])
    cubes = [(side, np.float32(blob[..., None])) for side, blob in zip(SIDES[1:], blobs)]
    rays = cone_rays(np.array([centre / np.linalg.norm(centre), [1, 0, 0]]), angle)
    factors = [ray_integrals(cubes, one, 0.7).mean() * 2 * np.pi * (1 - np.cos(angle)) for one in rays]
    assert factors == pytest.approx([(2 * np.pi) ** 1.5 / (centre @ centre), 0], rel=0.03, abs=1e-9)
