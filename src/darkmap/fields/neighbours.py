"""The distance to each particle's k-th neighbour in a periodic box.

The particles of one leaf of a k-d tree share one list of candidates, so that all work on pairs is vectorised.
"""

import numba
import numpy as np

from darkmap.threads import over_items

LEAF = 24  # the most particles in one
FIRST_REACH, GROWTH = 1.0, 1.3  # of the search, in the radii that the leaf's own density suggests


def neighbour_radii(positions: np.ndarray, box: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return an order that keeps neighbours together and, in it, the radii that hold `count` particles.

    Each particle counts itself. Positions have the shape (N, 3) and lie in [0, box].
    """
    if len(positions) < count:
        raise ValueError(f"{len(positions)} particles are fewer than {count}")
    points, order = np.array(positions.T, np.float32, order="C"), np.arange(len(positions))
    depth = ((len(order) - 1) // LEAF).bit_length()
    bounds = np.empty((2 << depth, 2, 3), np.float32)  # node n has the children 2n and 2n + 1
    for level in range(depth + 1):
        over_items(_split, 1 << level, points, order, bounds, level, level < depth)
    radii = np.empty(len(order), np.float32)
    over_items(_search, 1 << depth, points, bounds, depth, np.float32(box), count, radii)
    return order, radii


@numba.njit(cache=True, nogil=True)
def _split(
    first: int, stop: int, points: np.ndarray, order: np.ndarray, bounds: np.ndarray, level: int, divide: bool
) -> None:
    """Bound some nodes of a level, and divide each at the median of its longest side."""
    for index in range(first, stop):
        low, high = len(order) * index >> level, len(order) * (index + 1) >> level
        limits = bounds[(1 << level) + index]
        longest = 0
        for axis in range(3):
            limits[0, axis], limits[1, axis] = _extremes(points[axis, low:high])
            if limits[1, axis] - limits[0, axis] > limits[1, longest] - limits[0, longest]:
                longest = axis
        middle, key, high = len(order) * (2 * index + 1) >> level + 1, points[longest], high - 1
        while divide and low < high:  # Hoare's selection
            pivot, i, j = key[middle], low, high
            while i <= j:
                while key[i] < pivot:
                    i += 1
                while key[j] > pivot:
                    j -= 1
                if i <= j:
                    order[i], order[j] = order[j], order[i]
                    for axis in range(3):
                        points[axis, i], points[axis, j] = points[axis, j], points[axis, i]
                    i, j = i + 1, j - 1
            low, high = i if j < middle else low, j if middle < i else high


@numba.njit(inline="always")
def _extremes(values: np.ndarray) -> tuple[np.float32, np.float32]:
    least = most = values[0]
    for p in range(len(values)):
        least, most = min(least, values[p]), max(most, values[p])
    return least, most


@numba.njit(inline="always")
def _gap(offset: np.float32, margin: np.float32, box: np.float32) -> np.float32:
    """Return the square of what is left of a periodic offset beyond a margin."""
    left = max(min(abs(offset), box - abs(offset)) - margin, np.float32(0))
    return left * left


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _search(
    first: int,
    stop: int,
    points: np.ndarray,
    bounds: np.ndarray,
    depth: int,
    box: np.float32,
    count: int,
    radii: np.ndarray,
) -> None:
    near, squares = np.empty((3, 4096), np.float32), np.empty(4096, np.float32)
    stack, region = np.empty(2 * depth + 2, np.int64), np.empty((2, 3), np.float32)
    zero = np.float32(0)
    for leaf in range(first, stop):
        low, high = len(radii) * leaf >> depth, len(radii) * (leaf + 1) >> depth
        node, held = (1 << depth) + leaf, high - low
        while node > 1 and held <= count and not _girth(bounds[node]):
            node, held = node // 2, 2 * held - 1
        if not _girth(bounds[node]):  # enough particles coincide
            radii[low:high] = 0
            continue
        reach = np.float32(FIRST_REACH * _girth(bounds[node]) / 3 * (count / held * 0.5) ** (1 / 3))
        radii[low:high], pending, guess = -1, high - low, reach * reach * np.float32(0.6)
        while pending:
            region[0], region[1] = box, 0
            for p in range(low, high):
                for axis in range(3 * (radii[p] < 0)):
                    region[0, axis] = min(region[0, axis], points[axis, p])
                    region[1, axis] = max(region[1, axis], points[axis, p])
            found = _candidates(points, bounds, depth, box, region, reach, stack, near)
            if found < 0:
                near = np.empty((3, 4 * len(squares)), np.float32)
                squares = np.empty(4 * len(squares), np.float32)
                continue
            padded = (found + 31) // 32 * 32  # leaves no scalar remainder to the loops
            x, y, z, row = near[0], near[1], near[2], squares[:padded]
            near[:, found:padded] = 0
            for p in range(low, high):
                if radii[p] < 0:
                    px, py, pz = points[0, p], points[1, p], points[2, p]
                    for q in range(padded):
                        row[q] = (
                            _gap(x[q] - px, zero, box)
                            + _gap(y[q] - py, zero, box)
                            + _gap(z[q] - pz, zero, box)
                        )
                    row[found:] = np.float32(1e30)
                    square = _ranked(row, count, guess, reach * reach)
                    if square >= 0:
                        radii[p], pending, guess = np.sqrt(square), pending - 1, square
            reach *= np.float32(GROWTH)


@numba.njit(inline="always")
def _girth(limits: np.ndarray) -> np.float32:
    return (limits[1, 0] - limits[0, 0]) + (limits[1, 1] - limits[0, 1]) + (limits[1, 2] - limits[0, 2])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _candidates(
    points: np.ndarray,
    bounds: np.ndarray,
    depth: int,
    box: np.float32,
    region: np.ndarray,
    reach: np.float32,
    stack: np.ndarray,
    near: np.ndarray,
) -> int:
    """Copy the particles within `reach` of a region to `near`. Return their number, or -1 if it is too small."""
    half, slack = np.float32(0.5), box * np.float32(3e-7)  # for rounding
    cx = half * (region[1, 0] + region[0, 0])
    cy = half * (region[1, 1] + region[0, 1])
    cz = half * (region[1, 2] + region[0, 2])
    wx, wy, wz = region[1, 0] - cx + slack, region[1, 1] - cy + slack, region[1, 2] - cz + slack
    x, y, z, limit = points[0], points[1], points[2], reach * reach
    stack[0], height, found = 1, 1, np.uint64(0)
    while height:
        height -= 1
        node = stack[height]
        square = np.float32(0)
        for axis, centre, width in ((0, cx, wx), (1, cy, wy), (2, cz, wz)):
            least, most = bounds[np.uint64(node), 0, axis], bounds[np.uint64(node), 1, axis]
            square += _gap(half * (least + most) - centre, width + half * (most - least), box)
        if square > limit:
            continue
        leaf = node - (1 << depth)
        if leaf < 0:
            stack[height], stack[height + 1], height = 2 * node, 2 * node + 1, height + 2
            continue
        if found + LEAF + 32 > near.shape[1]:
            return -1
        for p in range(np.uint64(len(x) * leaf >> depth), np.uint64(len(x) * (leaf + 1) >> depth)):
            near[0, found], near[1, found], near[2, found] = x[p], y[p], z[p]
            found += np.uint64(
                _gap(x[p] - cx, wx, box) + _gap(y[p] - cy, wy, box) + _gap(z[p] - cz, wz, box) <= limit
            )
    return int(np.int64(found))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _ranked(values: np.ndarray, rank: int, guess: np.float32, limit: np.float32) -> np.float32:
    """Return the `rank`-th smallest value, or -1 if it exceeds `limit`. Counting is much faster than sorting."""
    # Positive floats are ordered as their bits are, and the bits are nearly their logarithm.
    keys = values.view(np.int32)
    ceiling = int(np.float32(limit).view(np.int32))
    low, high, trial = -1, ceiling + 1, min(int(np.float32(guess).view(np.int32)), ceiling)
    while high - low > 1:
        held, threshold = np.int32(0), np.int32(trial)
        for q in range(len(keys)):
            held = np.int32(held + np.int32(keys[q] <= threshold))
        low, high = (trial, high) if held < rank else (low, trial)
        if held == rank:
            break
        trial = min(
            trial + int((rank - held) / (rank + held) * 1.6e7), ceiling
        )  # the count grows as the volume
        if not low < trial < high:
            trial = (low + high) // 2
    if high > ceiling:
        return np.float32(-1)
    largest, threshold = np.int32(0), np.int32(high)
    for q in range(len(keys)):
        largest = max(largest, keys[q] if keys[q] <= threshold else np.int32(0))
    return np.int32(largest).view(np.float32)
