import numpy as np
import pytest
from cases.scattering import kymatio_transform

from darkmap.fields.scattering import isotropic_scattering, scattering


@pytest.mark.parametrize(("shape", "scales", "angles"), [((32, 48), 3, 4), ((24, 24), 2, 8)])
def test_the_coefficients_are_kymatios(rng, shape, scales, angles):
    images = np.exp(rng.standard_normal((3, *shape), np.float32))
    first, second = scattering(images, scales, angles)
    ours = np.hstack([first.reshape(3, -1), second.reshape(3, -1)])
    np.testing.assert_allclose(ours, kymatio_transform("numpy", shape, scales, angles)(images), rtol=2e-4)


def test_a_plane_wave_excites_its_own_wavelet_and_nothing_of_the_second_order():
    wave = np.cos(0.375 * np.pi * np.arange(32))[None, :, None] * np.ones(32)
    first, second = scattering(wave, 3)
    assert np.unravel_index(first.argmax(), first.shape) == (0, 1, 1)
    assert first.max() == pytest.approx(0.5 * (1 - np.exp(-((0.6 * np.pi) ** 2))), abs=0.02)
    assert second[0, 2, 1].max() < 0.05 * first.max()


@pytest.mark.parametrize("shape", [(30, 45), (7, 7)])
def test_any_shape_is_taken_and_only_the_first_order_knows_the_amplitude(rng, shape):
    image = rng.standard_normal(shape)
    plain, scaled, flat = isotropic_scattering(np.array([image, 5 + 10 * image, 0 * image]), 2)
    np.testing.assert_allclose(scaled - plain, [np.log(10)] * 2 + [0] * 3, atol=1e-3)
    assert np.isfinite(flat).all()
