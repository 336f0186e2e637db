"""The starlet: an isotropic undecimated wavelet transform with a cubic B-spline."""

from collections.abc import Iterator

import numba
import numpy as np


def starlet_planes(image: np.ndarray, scales: int, valid: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Yield the wavelet planes w_1 to w_scales and then the coarse plane, as float32. They add up to the image.

    Step j smooths with [1, 4, 6, 4, 1] / 16 on each axis, with taps 2^(j - 1) pixels apart and the edge repeated.
    Only `valid` pixels enter the smoothing, whose weights are scaled to make up for the rest. The rest are 0.
    """
    weights = None if valid is None else valid.astype(np.float32)
    fine = np.array(image if valid is None else np.where(valid, image, 0), np.float32, order="C")
    for scale in range(scales):
        coarse = _smoothed(fine, 2**scale)
        if weights is not None:
            coarse *= weights / np.maximum(_smoothed(weights, 2**scale), np.float32(0.1))
        yield np.subtract(fine, coarse, out=fine)
        fine = coarse
    yield fine


def _smoothed(image: np.ndarray, step: int) -> np.ndarray:
    smoothed = np.empty_like(image)
    _smooth(image, min(step, image.shape[0]), min(step, image.shape[1]), smoothed)
    return smoothed


@numba.njit(cache=True, nogil=True, fastmath=True)
def _smooth(image: np.ndarray, down: int, across: int, smoothed: np.ndarray) -> None:
    rows, columns = image.shape
    padded = np.empty(columns + 4 * across, np.float32)
    line = padded[2 * across : 2 * across + columns]
    for i in range(rows):
        above, below = image[max(i - down, 0)], image[min(i + down, rows - 1)]
        _spline(image[max(i - 2 * down, 0)], above, image[i], below, image[min(i + 2 * down, rows - 1)], line)
        padded[: 2 * across], padded[2 * across + columns :] = line[0], line[-1]
        _spline(padded, padded[across:], line, padded[3 * across :], padded[4 * across :], smoothed[i])


@numba.njit(inline="always")
def _spline(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, e: np.ndarray, out: np.ndarray
) -> None:
    outer, inner, middle = np.float32(1 / 16), np.float32(4 / 16), np.float32(6 / 16)
    for j in range(len(out)):
        out[j] = outer * (a[j] + e[j]) + inner * (b[j] + d[j]) + middle * c[j]
