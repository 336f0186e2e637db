import numpy as np
import pytest
from astropy.io import fits
from lenspack.image.transforms import starlet2d
from scipy.ndimage import maximum_filter

from darkmap.fields.histograms import bin_centres, fine_histogram, fine_peaks, rebinned, root_mean_square
from darkmap.fields.starlet import starlet_planes

WHITE_NOISE = (0.890796, 0.200664, 0.085508, 0.041217, 0.020425, 0.010190, 0.005092)


def starlet(*args):
    return np.array(list(starlet_planes(*args)))


def assert_as_lenspack(image, scales):
    found, rounding = starlet(image, scales), 4e-7 * np.abs(image).max()
    np.testing.assert_allclose(found, starlet2d(image.astype(float), scales), rtol=0, atol=rounding)
    np.testing.assert_allclose(found.sum(axis=0, dtype=float), image, rtol=0, atol=rounding)


def test_real_maps_give_lenspacks_planes_and_are_their_sum(real_data):
    paths = list(real_data.glob("lensing/*/*.fit*"))
    assert len(paths) == 8
    for image in map(fits.getdata, paths):
        assert_as_lenspack(image, 7)
        assert_as_lenspack(image[:101, 30:], 5)


def test_any_shape_does_too_though_the_taps_reach_beyond_it(rng):
    for shape in [(1, 1), (1, 9), *rng.integers(2, 70, (10, 2))]:
        assert_as_lenspack(rng.standard_normal(shape).T, 7)


def test_white_noise_has_the_known_deviations():
    impulse = np.pad([[1.0]], 260)  # whose squares add up to the variance under unit noise
    np.testing.assert_allclose(np.linalg.norm(starlet(impulse, 7)[:-1], axis=(1, 2)), WHITE_NOISE, atol=1e-6)


def test_a_mask_hides_its_pixels_and_casts_no_shadow(rng):
    valid = rng.random((40, 50)) > 0.4
    planes = starlet(np.where(valid, 3.0, np.nan), 4, valid)
    np.testing.assert_allclose(planes[:-1], 0, atol=1e-6)
    np.testing.assert_allclose(planes[-1], 3.0 * valid, atol=1e-5)


@pytest.mark.parametrize("unit", [0.6, 1.0, 1.7])
@pytest.mark.parametrize("masked", [False, True])
def test_fine_histograms_give_those_of_numpy_in_any_unit(rng, unit, masked):
    valid = rng.random((600, 701)) > 0.1 * masked
    plane = (valid * (rng.gamma(2, 0.01, valid.shape) - 0.02)).astype(np.float32)
    rms, edges = root_mean_square(plane, valid.sum()), np.linspace(-5, 5, 101)
    assert rms == pytest.approx(np.sqrt(np.mean(plane[valid] ** 2)))
    ring = np.arange(9).reshape(3, 3) != 4
    tops = plane > maximum_filter(np.where(valid, plane, 9), footprint=ring, mode="constant", cval=9)
    for count, chosen in ((fine_histogram, valid), (fine_peaks, tops & valid)):
        fine, values = count(plane, rms, valid if masked else None), plane[chosen] / rms
        assert fine.sum() == chosen.sum()
        for weights, each in ((None, None), (np.abs(bin_centres()), np.abs(values))):
            expected = np.histogram(values / unit, edges, weights=each)[0]
            found = rebinned(fine, np.array(unit), edges, weights)
            assert np.abs(found - expected).sum() < 0.015 * expected.sum()
            assert np.abs(np.cumsum(found - expected)).max() < 1e-3 * expected.sum()


def test_a_plateau_and_the_border_have_no_peaks():
    plane = np.zeros((6, 7), np.float32)
    plane[0, 3] = plane[2, 1] = plane[2, 2] = plane[4, 5] = 1
    assert fine_peaks(plane, 1.0).sum() == 1
