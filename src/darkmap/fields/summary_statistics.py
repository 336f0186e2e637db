"""Statistics of a square map that its eight symmetries leave alone: spectra, curvatures and peaks."""

from functools import cache
from itertools import pairwise

import numpy as np
from scipy import fft, ndimage, sparse

from darkmap.fields.spectra import mode_copies

BINS = 24  # even in log k, out to the corner of the plane
QUANTILES = (0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.999)
ENVIRONMENTS = (0.1, 0.3, 0.55, 0.8, 0.95)  # quantiles that divide a map, from voids to knots
SMOOTHINGS, PEAK_SMOOTHINGS = (0, 0.7, 1.4, 2.8), (0, 0.6, 1, 1.6, 2.6, 4)  # pixels
HEIGHTS, HEIGHT_WIDTH = np.linspace(-1.2, 3.7, 8), 0.45  # of peaks, in ln of the map over its mean


def summary_statistics(logs: np.ndarray, *, periodic: bool) -> np.ndarray:
    """Return about 260 numbers that describe a map, given its log10."""
    values, mode = 10 ** (logs - logs.max()), "wrap" if periodic else "nearest"
    values /= values.mean()
    spectra = log_spectra(np.stack([values, logs], axis=-1)[None], ring_means(len(logs)))[0]
    levels, densities = (
        [ndimage.gaussian_filter(image, sigma, mode=mode, truncate=3) for sigma in sigmas]
        for image, sigmas in ((logs * np.float32(np.log(10)), SMOOTHINGS), (values, PEAK_SMOOTHINGS))
    )
    curvatures = (_curvatures(fine, coarse, periodic) for fine, coarse in pairwise(levels))
    peaks = (_peaks(densities[scale : scale + 3], mode) for scale in range(len(densities) - 2))
    return np.concatenate([spectra, np.quantile(logs, QUANTILES), *curvatures, *peaks], dtype=np.float32)


def _curvatures(fine: np.ndarray, coarse: np.ndarray, periodic: bool) -> np.ndarray:
    """Return the log mean of six measures of hollows, knots, ridges and slopes, in each environment."""
    wide = np.pad(fine, 1, "wrap") if periodic else np.pad(fine, 1, "edge")
    up, down, left, right = wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]
    twist = (wide[2:, 2:] + wide[:-2, :-2] - wide[2:, :-2] - wide[:-2, 2:]) / 2
    trace, shear = up + down + left + right - 4 * fine, np.sqrt((up + down - left - right) ** 2 + twist**2)
    slope = np.sqrt((up - down) ** 2 + (left - right) ** 2)
    measures = (trace + shear, -trace - shear, shear - trace, slope, np.sqrt(shear), shear)
    places = sum(coarse > level for level in np.quantile(coarse, ENVIRONMENTS))
    sums = [
        np.bincount(np.ravel(places), np.maximum(measure, 0).ravel(), len(ENVIRONMENTS) + 1)
        for measure in (np.ones_like(fine), *measures)
    ]
    return np.log(sums[1:] / np.maximum(sums[0], 1) + 1e-4).ravel()


def _peaks(densities: list[np.ndarray], mode: str) -> np.ndarray:
    """Return the log number and the steepness of peaks of each height, from three smoothings. Sharp ones count more."""
    tops = densities[1] == ndimage.maximum_filter(densities[1], 3, mode=mode)
    fine, middle, coarse = np.log(np.array([density[tops] for density in densities], float) + 1e-20)
    weights = (np.exp(-0.5 * ((coarse - HEIGHTS[:, None]) / HEIGHT_WIDTH) ** 2) + 1e-6) * np.exp(
        2 * (middle - coarse)
    )
    total = weights.sum(axis=1)
    return np.r_[np.log(total + 0.1), weights @ (fine - middle) / total, weights @ (middle - coarse) / total]


@cache
def ring_means(pixels: int) -> sparse.csr_array:
    """Return the matrix that averages the modes of a real FFT in rings of k."""
    k = np.hypot(fft.fftfreq(pixels, 1 / pixels)[:, None], np.arange(pixels // 2 + 1)).ravel()[1:]
    ring = np.unique(
        np.minimum(np.log(k) / np.log(k.max()) * BINS, BINS - 1).astype(int), return_inverse=True
    )[1]
    copies = np.tile(mode_copies(pixels), pixels)[1:]
    return sparse.csr_array((copies / np.bincount(ring, copies)[ring], (ring, np.arange(1, len(k) + 1))))


def log_spectra(maps: np.ndarray, rings: sparse.csr_array) -> np.ndarray:
    """Return log10 of the power per pixel in each ring and field, with the shape (maps, fields x rings)."""
    power = np.abs(fft.rfft2(np.moveaxis(maps, -1, 1), norm="ortho")) ** 2
    return np.log10(power.reshape(-1, rings.shape[1]) @ rings.T + 1e-12).reshape(len(maps), -1)
