import healpy
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from scipy.ndimage import map_coordinates

from darkmap.fields.cubes import voxel_radii
from darkmap.fields.shells import (
    angular_covariance,
    angular_power,
    column_densities,
    degrade,
    fit_exponential,
)


def test_columns_equal_scipy_along_astropy_sight_lines(rng):
    cubes = rng.random((19, 16, 16, 16), np.float32)
    lon, lat = healpy.pix2ang(4, np.arange(192), nest=True, lonlat=True)
    directions = SkyCoord(lon, lat, unit="deg", frame="galactic").supergalactic.cartesian.xyz.value
    columns = column_densities(cubes, 32, (2, 8, 16), 4)
    for shell, radii in enumerate((np.arange(2.5, 8), np.arange(8.5, 16))):
        points = directions[..., None] * radii / 2 + 7.5
        expected = [map_coordinates(cube, points, order=1, mode="nearest").mean(axis=1) for cube in cubes]
        np.testing.assert_allclose(columns[:, shell], expected, rtol=1e-5)


def test_a_column_is_the_mean_over_the_true_width_of_its_shell():
    columns = column_densities(voxel_radii(64, 16)[None], 16, (0.7, 4, 7.5), 2)[0]
    np.testing.assert_allclose(columns, np.full((48, 2), (2.35, 5.75)).T, rtol=0.01)


def test_degrading_equals_healpy(rng):
    sky = rng.random(12 * 16**2)
    np.testing.assert_allclose(degrade(sky, 4), healpy.ud_grade(sky, 4, order_in="NESTED"))


def test_covariance_of_a_fisher_blob_is_analytic():
    vectors = np.stack(healpy.pix2vec(16, np.arange(3072), nest=True), axis=1)
    sky = np.exp(8 * (vectors @ [0.6, 0, 0.8] - 1))
    degrees = np.array([0, 15.0, 30, 50])
    concentration = 16 * np.cos(np.radians(degrees) / 2)
    expected = np.exp(-16) * np.sinh(concentration) / concentration
    np.testing.assert_allclose(angular_covariance(angular_power(sky, 16), degrees), expected, rtol=2e-3)


def test_the_fit_recovers_an_exponential_and_ignores_its_tail():
    degrees = np.arange(0, 60, 0.25)
    assert fit_exponential(degrees, np.maximum(3 * np.exp(-degrees / 6.5), 0.1)) == pytest.approx((3, 6.5))
    assert np.isnan(fit_exponential(degrees, 0 * degrees)[1])
