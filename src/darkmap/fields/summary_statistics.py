"""Statistics of a square map that its eight symmetries leave alone: spectra, curvatures and peaks."""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, pairwise

import numba
import numpy as np
from scipy import fft, sparse

from darkmap.fields.spectra import mode_copies

BINS = 24  # even in log k, out to the corner of the plane
QUANTILES = (0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 0.999)
ENVIRONMENTS = (0.1, 0.3, 0.55, 0.8, 0.95)  # quantiles that divide a map, from voids to knots
SMOOTHINGS, PEAK_SMOOTHINGS = (0, 0.7, 1.4, 2.8), (0, 0.6, 1, 1.6, 2.6, 4)  # pixels
HEIGHTS, HEIGHT_WIDTH = np.linspace(-1.2, 3.7, 8), 0.45  # of peaks, in ln of the map over its mean


def shape_statistics(logs: np.ndarray, *, periodic: bool) -> np.ndarray:
    """Return 215 numbers on the values, curvatures and peaks of each of a stack of maps, given their log10."""
    values = 10 ** (logs - logs.max(axis=(1, 2), keepdims=True))
    values /= values.mean(axis=(1, 2), keepdims=True)
    levels, densities = (
        [_smoothed(images, sigma, periodic) for sigma in sigmas]
        for images, sigmas in ((logs * np.float32(np.log(10)), SMOOTHINGS), (values, PEAK_SMOOTHINGS))
    )
    curvatures = [
        _curvatures(_padded(fine, 1, periodic), coarse, _quantiles(coarse, ENVIRONMENTS))
        for fine, coarse in pairwise(levels)
    ]
    peaks = [
        _peaks(fine, _padded(middle, 1, periodic), coarse)
        for fine, middle, coarse in zip(densities, densities[1:], densities[2:])
    ]
    parts = (_quantiles(logs, QUANTILES), *curvatures, *peaks)
    return np.hstack([part.reshape(len(logs), -1) for part in parts], dtype=np.float32)


def _padded(images: np.ndarray, width: int, periodic: bool) -> np.ndarray:
    images, widths = np.ascontiguousarray(images), ((0, 0), (width, width), (width, width))
    return np.pad(images, widths, "wrap") if periodic else np.pad(images, widths, "edge")


def _smoothed(images: np.ndarray, sigma: float, periodic: bool) -> np.ndarray:
    """Apply a Gaussian that ends at three deviations. This is several times as fast as SciPy's."""
    reach = int(3 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (sigma or 1)) ** 2)
    return _convolved(_padded(images, reach, periodic), kernel / kernel.sum())


def _quantiles(images: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Sorting is faster than the partitions of np.quantile."""
    ordered, places = np.sort(images.reshape(len(images), -1)), np.multiply(shares, images[0].size - 1)
    below, above = ordered[:, places.astype(int)], ordered[:, np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _convolved(wide: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Sum in double precision, so that pixels which tie by symmetry, as those of equal stars do, still tie."""
    side = wide.shape[1] - len(kernel) + 1
    smooth, line, row = np.empty((len(wide), side, side), np.float32), np.empty(wide.shape[2]), np.empty(side)
    for image, i in np.ndindex(len(wide), side):
        line[:], row[:] = 0, 0
        for tap, weight in enumerate(kernel):
            source = wide[image, i + tap]
            for j in range(len(line)):
                line[j] += weight * source[j]
        rounded = line.astype(np.float32)
        for tap, weight in enumerate(kernel):
            source = rounded[tap:]
            for j in range(side):
                row[j] += weight * source[j]
        for j in range(side):
            smooth[image, i, j] = row[j]
    return smooth


@numba.njit(cache=True, nogil=True, fastmath=True)
def _curvatures(wide: np.ndarray, coarse: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Return the log mean of six measures of hollows, knots, ridges and slopes, in each environment."""
    sums = np.zeros((len(wide), 7, limits.shape[1] + 1))
    for image, i in np.ndindex(coarse.shape[:2]):
        up, row, down, own = wide[image, i], wide[image, i + 1], wide[image, i + 2], sums[image]
        for j in range(coarse.shape[2]):
            place = 0
            for limit in range(limits.shape[1]):
                place += coarse[image, i, j] > limits[image, limit]
            along, across = up[j + 1] + down[j + 1], row[j] + row[j + 2]
            twist = (down[j + 2] + up[j] - down[j] - up[j + 2]) / 2
            trace, shear = along + across - 4 * row[j + 1], np.sqrt((along - across) ** 2 + twist**2)
            own[0, place] += max(trace + shear, 0)
            own[1, place] += max(-trace - shear, 0)
            own[2, place] += max(shear - trace, 0)
            own[3, place] += np.sqrt((up[j + 1] - down[j + 1]) ** 2 + (row[j] - row[j + 2]) ** 2)
            own[4, place] += np.sqrt(shear)
            own[5, place] += shear
            own[6, place] += 1
    return np.log(sums[:, :6] / np.maximum(sums[:, 6:], 1) + 1e-4)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _peaks(fine: np.ndarray, wide: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """Return the log number and the steepness of peaks of each height, from three smoothings. Sharp ones count more."""
    sums = np.zeros((len(wide), 3, len(HEIGHTS)))
    for image, i in np.ndindex(coarse.shape[:2]):
        up, row, down = wide[image, i], wide[image, i + 1], wide[image, i + 2]
        for j in range(coarse.shape[2]):
            if row[j + 1] < max(
                row[j], row[j + 2], up[j], up[j + 1], up[j + 2], down[j], down[j + 1], down[j + 2]
            ):
                continue
            top, middle = np.log(fine[image, i, j] + 1e-20), np.log(row[j + 1] + 1e-20)
            foot = np.log(coarse[image, i, j] + 1e-20)
            sharpness = np.exp(2 * (middle - foot))
            for place, height in enumerate(HEIGHTS):
                weight = (np.exp(-0.5 * ((foot - height) / HEIGHT_WIDTH) ** 2) + 1e-6) * sharpness
                sums[image, 0, place] += weight
                sums[image, 1, place] += weight * (top - middle)
                sums[image, 2, place] += weight * (middle - foot)
    return np.concatenate((np.log(sums[:, :1] + 0.1), sums[:, 1:] / sums[:, :1]), axis=1)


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


def coherences(maps: np.ndarray, rings: sparse.csr_array) -> np.ndarray:
    """Return the cross spectrum of each pair of fields over the root of their powers, as (maps, pairs x bands).

    Each band joins two rings.
    """
    modes = fft.rfft2(np.moveaxis(maps, -1, 0), norm="ortho").reshape(maps.shape[-1], len(maps), -1)

    def spectrum(first: int, second: int) -> np.ndarray:
        in_rings = (modes[first] * modes[second].conj()).real @ rings.T
        return np.add.reduceat(in_rings, range(0, rings.shape[0], 2), axis=1)

    roots = [np.sqrt(spectrum(field, field) + 1e-12) for field in range(len(modes))]
    pairs = [
        spectrum(one, other) / roots[one] / roots[other] for one, other in combinations(range(len(modes)), 2)
    ]
    return np.hstack([np.empty((len(maps), 0)), *pairs])
