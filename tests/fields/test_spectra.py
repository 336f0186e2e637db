import numpy as np
import pytest

from darkmap.fields.spectra import SphereSpectra, correlation_function, power_spectrum


def test_white_noise_has_the_power_of_one_cell(rng):
    _, power = power_spectrum(rng.standard_normal((48,) * 3), 96, np.array([0.5, 1, 1.5]))
    assert power == pytest.approx(2**3, rel=0.04)


def test_white_noise_has_that_power_within_a_sphere_too(rng):
    spectra = SphereSpectra(64, 128)
    modes = spectra.modes(rng.standard_normal((64,) * 3, np.float32) + 5, centred=True)
    assert spectra.power(modes, modes)[-3:] == pytest.approx(2**3, rel=0.06)


def test_correlation_equals_a_sum_over_pairs(rng):
    contrast = rng.normal(0.5, 1, (8, 8, 8))
    index = np.indices(contrast.shape).reshape(3, -1).T
    separation = np.rint(np.linalg.norm(index[:, None] - index, axis=-1))
    products = np.outer(contrast, contrast)
    expected = [products[separation == r].mean() for r in range(4)]
    np.testing.assert_allclose(correlation_function(contrast, 4), expected, rtol=1e-10)
