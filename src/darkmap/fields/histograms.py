"""Fine histograms of a plane's values and peaks, from which bins of any width follow without the plane.

Their bins are even in u = x / (|x| + KNEE), where x is a value over the plane's own rms, so none overflows. They
are 0.008 rms wide at 0, and 0.04 at 5 rms.
"""

import numba
import numpy as np

BINS, KNEE = 1024, 4.0


def root_mean_square(plane: np.ndarray, count: int) -> float:
    """Return the rms of a plane that is 0 but for `count` pixels."""
    return float(np.sqrt(_squares(plane) / count))


def fine_histogram(plane: np.ndarray, rms: float, valid: np.ndarray | None = None) -> np.ndarray:
    """Count the `valid` values."""
    return _values(plane, valid, np.float32(KNEE * rms or 1))


def fine_peaks(plane: np.ndarray, rms: float, valid: np.ndarray | None = None) -> np.ndarray:
    """Count the pixels that are strictly above eight neighbours, all of them `valid`."""
    return _peaks(
        plane if valid is None else np.where(valid, plane, np.float32(np.inf)), np.float32(KNEE * rms or 1)
    )


def bin_centres() -> np.ndarray:
    """Return the middle of each fine bin, in units of the rms."""
    u = (2 * np.arange(BINS) + 1) / BINS - 1
    return KNEE * u / (1 - np.abs(u))


def rebinned(
    fine: np.ndarray, units: np.ndarray, edges: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the sums of fine histograms between `edges`, each fine bin counting with its weight.

    `units` has the shape of `fine` less its last axis. It is the unit of the edges over each plane's rms.
    """
    sums = np.empty((*units.shape, len(edges) - 1), np.float32)
    weights = np.ones(BINS) if weights is None else weights
    _rebin(fine.reshape(-1, BINS), units.ravel(), edges, weights, sums.reshape(units.size, -1))
    return sums


@numba.njit(cache=True, nogil=True, fastmath=True)
def _squares(plane: np.ndarray) -> float:
    squares = 0.0
    for i in range(len(plane)):
        for j in range(plane.shape[1]):
            squares += np.float64(plane[i, j]) ** 2
    return squares


@numba.njit(inline="always")
def _bin(value: np.float32, knee: np.float32) -> np.uint32:
    half = np.float32(BINS / 2)
    return np.uint32(np.int32(min(half + half * value / (abs(value) + knee), np.float32(BINS - 1))))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _values(plane: np.ndarray, valid: np.ndarray | None, knee: np.float32) -> np.ndarray:
    # Neighbours often share a bin, so they count in different copies and need not wait for each other.
    counts, bins = np.zeros(4 * BINS, np.uint32), np.empty(plane.shape[1], np.uint32)
    for i in range(len(plane)):
        for j in range(len(bins)):
            bins[j] = np.uint32(4) * _bin(plane[i, j], knee) + np.uint32(j & 3)
        for j in range(len(bins)):
            counts[bins[j]] += np.uint32(1 if valid is None else valid[i, j])
    return counts[::4] + counts[1::4] + counts[2::4] + counts[3::4]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _peaks(plane: np.ndarray, knee: np.float32) -> np.ndarray:
    counts, inner = np.zeros(BINS, np.uint32), max(plane.shape[1] - 2, 0)
    tops, found = np.empty(inner, np.bool_), np.empty(inner + 1, np.float32)
    for i in range(1, len(plane) - 1):
        above, row, below, count = plane[i - 1], plane[i], plane[i + 1], 0
        for j in range(inner):
            value = row[j + 1]
            top = (value > row[j]) & (value > row[j + 2]) & (value < np.inf)
            top &= (value > above[j]) & (value > above[j + 1]) & (value > above[j + 2])
            tops[j] = top & (value > below[j]) & (value > below[j + 1]) & (value > below[j + 2])
        for j in range(inner):  # without a branch, which noise would mispredict
            found[np.uint64(count)] = row[j + 1]
            count += tops[j]
        for j in range(count):
            counts[_bin(found[j], knee)] += np.uint32(1)
    return counts


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _rebin(
    fine: np.ndarray, units: np.ndarray, edges: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    below = np.zeros(BINS + 1)
    for row in range(len(fine)):
        for index in range(BINS):
            below[index + 1] = below[index] + fine[row, index] * weights[index]
        previous = 0.0
        for edge in range(len(edges)):
            x = min(max(edges[edge] * units[row], -1e15), 1e15)
            place = BINS / 2 * (1 + x / (abs(x) + KNEE))
            index = min(int(place), BINS - 1)
            total = below[index] + (place - index) * (below[index + 1] - below[index])
            if edge:
                sums[row, edge - 1] = total - previous
            previous = total
