"""Two-point statistics of cubes."""

from functools import lru_cache

import numba
import numpy as np
from scipy import fft

from darkmap.fields.cubes import voxel_radii
from darkmap.threads import thread_count


def wavevectors(cells: int, box: float) -> tuple[np.ndarray, ...]:
    """Return kx, ky and kz, shaped to broadcast over the real FFT of a cube."""
    full = (2 * np.pi * fft.fftfreq(cells, box / cells)).astype(np.float32)
    return full[:, None, None], full[None, :, None], np.abs(full[None, None, : cells // 2 + 1])


def squared_wavenumbers(cells: int, box: float) -> np.ndarray:
    """Return k^2 for the real FFT of a cube."""
    x, y, z = wavevectors(cells, box)
    return x**2 + y**2 + z**2


def mode_copies(cells: int) -> np.ndarray:
    """Return how many modes each one of a real FFT stands for: two, except in the planes kz = 0 and Nyquist."""
    return np.where(2 * np.arange(cells // 2 + 1) % cells, 2.0, 1.0)


def to_modes(field: np.ndarray, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """Return the real FFT of a field, zero-padded to `shape` if given."""
    return fft.rfftn(field, shape, workers=thread_count())


def to_field(modes: np.ndarray) -> np.ndarray:
    """Invert `to_modes` for a cube. `modes` is overwritten."""
    workers = thread_count()
    # Two calls avoid the copy of all modes that irfftn makes.
    lines = fft.ifftn(modes, axes=(0, 1), overwrite_x=True, workers=workers)
    return fft.irfft(lines, len(modes), workers=workers)


def power_spectrum(
    field: np.ndarray, box: float, edges: np.ndarray, *, window_order: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean k and the power of a periodic field, in bins of k.

    `window_order` divides out the mass assignment: 1 for nearest grid point, 2 for cloud in cell.
    """
    cells = len(field)
    vectors = wavevectors(cells, box)
    power = np.abs(to_modes(field)) ** 2 * (box**3 / cells**6)
    for component in vectors:
        power /= np.sinc(component * box / cells / (2 * np.pi)) ** (2 * window_order)
    k = np.sqrt(squared_wavenumbers(cells, box))
    copies = np.broadcast_to(mode_copies(cells), k.shape)
    count, k_sum, power_sum = (np.histogram(k, edges, weights=copies * value)[0] for value in (1, k, power))
    return k_sum / count, power_sum / count


class SphereSpectra:
    """Spectra within the sphere inscribed in a cube, whose outer tenth in radius is tapered."""

    def __init__(self, cells: int, side: float) -> None:
        depth = np.clip(10 - 20 * voxel_radii(cells, side) / side, 0, 1)
        self.window = (np.sin(np.pi / 2 * depth) ** 2).astype(np.float32)
        self.nyquist = np.pi * cells / side
        edges = self.nyquist / np.sqrt(2) ** np.arange(int(2 * np.log2(cells / 2)), -1, -1)
        k = np.sqrt(squared_wavenumbers(cells, side)).ravel()
        self.bins = np.digitize(k * 1.00001, edges).astype(np.uint8).reshape(cells**2, -1)
        self.copies = mode_copies(cells)
        weights = np.tile(self.copies, cells**2)
        self.count = np.bincount(self.bins.ravel(), weights)
        self.k = np.bincount(self.bins.ravel(), weights * k)[1:-1] / self.count[1:-1]
        self.scale = (side / cells) ** 3 / np.sum(self.window**2, dtype=float)

    def modes(self, field: np.ndarray, *, centred: bool = False) -> np.ndarray:
        """Return the modes of a field, less its own mean if `centred`."""
        if centred:
            field = field - np.vdot(self.window, field) / self.window.sum()
        return to_modes(field * self.window).reshape(self.bins.shape)

    def power(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the cross power of two sets of modes at each of `k`."""
        sums = _binned_products(first, second, self.bins, len(self.count)) @ self.copies
        return self.scale * sums[1:-1] / self.count[1:-1]


@numba.njit(cache=True, nogil=True)
def _binned_products(first: np.ndarray, second: np.ndarray, bins: np.ndarray, count: int) -> np.ndarray:
    """Return a sum for each bin and kz."""
    sums = np.zeros((count, bins.shape[1]))
    for row in range(len(bins)):
        for z in range(bins.shape[1]):
            a, b = first[row, z], second[row, z]
            sums[bins[row, z], z] += a.real * b.real + a.imag * b.imag
    return sums


def correlation_function(contrast: np.ndarray, reach: int) -> np.ndarray:
    """Return <delta(x) delta(x + r)> of a cube that is not periodic, for r nearest to 0, ..., reach - 1 voxels.

    Only pairs inside the cube count, and the cube's own mean is not removed.
    """
    cosines, bins, copies, pairs = _pair_geometry(len(contrast), reach)
    size, workers, cosines = cosines.shape[1], thread_count(), cosines.astype(contrast.dtype)
    modes = np.zeros((size, size, size // 2 + 1), np.result_type(contrast, np.complex64))
    # Lines that hold only padding are left out of the transform.
    modes[: len(contrast), : len(contrast)] = fft.rfft(contrast, size, workers=workers)
    modes[: len(contrast)] = fft.fft(modes[: len(contrast)], axis=1, overwrite_x=True, workers=workers)
    squares = fft.fft(modes, axis=0, overwrite_x=True, workers=workers).view(contrast.dtype)
    np.square(squares, out=squares)
    # A shell is symmetric in each axis, so the way back needs only the cosines of a few positive lags.
    planes = cosines @ (cosines @ squares.reshape(size, -1)).reshape(reach, size, -1)
    products = planes @ (cosines[:, : size // 2 + 1] * mode_copies(size)).repeat(2, axis=1).T
    return np.bincount(bins, products.ravel() * copies)[:reach] / pairs


@lru_cache(maxsize=4)
def _pair_geometry(cells: int, reach: int) -> tuple[np.ndarray, ...]:
    size, lags = fft.next_fast_len(cells + reach - 1, real=True), np.arange(reach)
    x, y, z = np.ix_(lags, lags, lags)
    bins = np.rint(np.sqrt(x**2 + y**2 + z**2)).astype(int).ravel()
    copies = 2 ** (np.sign(x) + np.sign(y) + np.sign(z)).ravel()
    pairs = np.bincount(bins, ((cells - x) * (cells - y) * (cells - z)).ravel() * copies)[:reach]
    return np.cos(2 * np.pi / size * np.outer(lags, np.arange(size))) / size, bins, copies, pairs


class AngularSpectrum:
    """The power of flat maps in bins that are even in log l. An empty bin repeats the one before."""

    def __init__(self, shape: tuple[int, int], pixel: float, least: float, most: float, bins: int) -> None:
        """`pixel` is in radians."""
        down, across = (2 * np.pi * np.abs(fft.fftfreq(cells, pixel)) for cells in shape)
        multipoles = np.hypot(down[:, None], across[: shape[1] // 2 + 1]).ravel()
        self.bins = np.digitize(multipoles, np.geomspace(least, most, bins + 1))
        counts = np.bincount(self.bins, minlength=bins + 2)
        filled = np.flatnonzero(counts[1:-1]) + 1
        self.shown = filled[np.maximum(np.searchsorted(filled, np.arange(1, bins + 1), "right") - 1, 0)]
        self.counts, self.area = counts[self.shown], pixel**2
        self.multipoles = np.bincount(self.bins, multipoles)[self.shown] / self.counts

    def __call__(self, image: np.ndarray, count: int) -> np.ndarray:
        """Return C_l of a map that is 0 but for `count` pixels."""
        power = np.abs(fft.rfft2(image)) ** 2
        return np.bincount(self.bins, power.ravel())[self.shown] / self.counts * self.area / count
