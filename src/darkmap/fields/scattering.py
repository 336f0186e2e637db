"""The scattering transform of periodic images, averaged over each image as in Cheng et al. (2020).

The Morlet wavelets and the subsampling are those of kymatio, so the coefficients can be compared.
"""

import math
from functools import lru_cache
from itertools import combinations, product

import numba
import numpy as np
from scipy import fft

from darkmap.threads import each, in_blocks

WIDTH, FREQUENCY = 0.8, 0.75 * np.pi  # of the finest wavelet, in pixels and in radians a pixel
NEGLIGIBLE = 1e-6  # of a wavelet's modes, whose peak is about 1
BATCH_PIXELS = 2**15  # so that the transforms stay in the cache
FLOOR = 1e-12

Shape = tuple[int, ...]


def scattering(images: np.ndarray, scales: int, angles: int = 4) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of the first and of the second order, for images of shape (count, rows, columns).

    Their shapes are (count, scales, angles) and (count, pairs, angles, angles), for the pairs of rising scales.
    """
    size = max(BATCH_PIXELS // images[0].size, 1)
    batches = in_blocks(np.asarray(images, np.float32), size)
    first, second = zip(*each(lambda batch: _scattering(batch, scales, angles), batches))
    return np.concatenate(first), np.concatenate(second)


def isotropic_scattering(images: np.ndarray, scales: int, angles: int = 4) -> np.ndarray:
    """Return a row for each image, with logarithms of means over the directions.

    It has the first order at each scale, then the second over the first for each pair of scales and angle between.
    """
    first, second = scattering(images, scales, angles)
    finer = np.triu_indices(scales, 1)[0]
    turns = np.abs(np.subtract.outer(range(angles), range(angles)))
    between = np.minimum(turns, angles - turns)
    strengths = np.log(first.mean(axis=-1) + FLOOR)
    ratios = [
        np.log(second[..., between == angle].mean(axis=-1) + FLOOR) - strengths[:, finer]
        for angle in range(angles // 2 + 1)
    ]
    return np.hstack([strengths, *ratios])


def _scattering(images: np.ndarray, scales: int, angles: int) -> tuple[np.ndarray, np.ndarray]:
    count, shape = len(images), images.shape[1:]
    first = np.empty((count, scales, angles), np.float32)
    second = np.empty((count, math.comb(scales, 2), angles, angles), np.float32)
    pairs, modes = list(combinations(range(scales), 2)), fft.fft2(images, norm="forward")
    for scale in range(scales):
        moduli = _moduli(modes, shape, scale, angles)
        first[:, scale] = moduli.mean(axis=(2, 3))
        envelopes = fft.fft2(moduli.reshape(-1, *moduli.shape[2:]), norm="forward")
        for coarser in range(scale + 1, scales):
            means = _moduli(envelopes, shape, coarser, angles).mean(axis=(2, 3))
            second[:, pairs.index((scale, coarser))] = means.reshape(count, angles, angles)
    return first, second


def _moduli(modes: np.ndarray, shape: Shape, scale: int, angles: int) -> np.ndarray:
    """Return the modulus of each image's convolution with each wavelet of a scale, at every 2^scale-th pixel."""
    folded = np.zeros((len(modes), angles, *_sampled(shape, scale)), np.complex64)
    _fold(modes.view(np.float32), *_wavelets(shape, modes.shape[1:], scale, angles), folded.view(np.float32))
    return np.abs(fft.ifft2(folded, norm="forward", overwrite_x=True))


def _sampled(shape: Shape, scale: int) -> Shape:
    """A side that cannot be halved so often is halved as often as it can be."""
    return tuple(side // math.gcd(side, 2**scale) for side in shape)


@lru_cache(256)
def _wavelets(shape: Shape, kept: Shape, scale: int, angles: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the pieces of rows in which the wavelets' modes matter, as (angle, row, piece), and those modes.

    `kept` is the shape of the modes that are filtered, which are the lowest of an image of this `shape`.
    """
    down, across = np.ix_(*(2 * np.pi * fft.fftfreq(side) * side / whole for side, whole in zip(kept, shape)))
    width, frequency, slant = WIDTH * 2**scale, FREQUENCY / 2**scale, 4 / angles
    aliases = list(product((-2 * np.pi, 0, 2 * np.pi) if scale < 2 else (0,), repeat=2))
    places, values = [], []
    for angle in range(angles):
        turn = np.exp(-1j * np.pi * (angles // 2 - 1 - angle) / angles)
        wave, envelope = np.zeros((2, *kept))
        for rows, columns in aliases:
            k = width * turn * (down + rows + 1j * (across + columns))
            wave += np.exp(-((k.real - width * frequency) ** 2 + (k.imag / slant) ** 2) / 2)
            envelope += np.exp(-(k.real**2 + (k.imag / slant) ** 2) / 2)
        pieces = (wave - wave[0, 0] / envelope[0, 0] * envelope).reshape(
            kept[0], -1, _sampled(shape, scale)[1]
        )
        matter = np.abs(pieces).max(axis=-1) > NEGLIGIBLE
        places.append(np.insert(np.argwhere(matter), 0, angle, axis=1))
        values.append(pieces[matter].astype(np.float32).repeat(2, axis=1))  # for real and imaginary parts
    return np.concatenate(places), np.concatenate(values)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fold(modes: np.ndarray, places: np.ndarray, wavelets: np.ndarray, folded: np.ndarray) -> None:
    """Filter the modes, and add up those that subsampling makes alike."""
    rows, length = folded.shape[2:]
    for image in range(len(modes)):
        for index in range(len(places)):
            angle, row, piece = places[index]
            source = modes[image, row, piece * length : (piece + 1) * length]
            target, wavelet = folded[image, angle, row % rows], wavelets[index]
            for column in range(length):
                target[column] += source[column] * wavelet[column]
