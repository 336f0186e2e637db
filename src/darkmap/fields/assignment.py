"""Mass assignment to a periodic grid. Cell i spans [i, i + 1) x box / cells."""

import math
from collections.abc import Sequence
from typing import Literal

import numba
import numpy as np

from darkmap.fields.prefetch import prefetch
from darkmap.threads import each, over_ranges, thread_count

Scheme = Literal["ngp", "cic"]

# What a particle of unit mass adds to an integer grid. Integer sums are the same in any order, and
# 3e10 particles fit in one cell.
FIXED_POINT = 2**28
BLOCK_ROWS = 2**18  # particles that are sorted within the cache
LOOKAHEAD = 16  # particles


def batch_blocks(cells: int) -> int:
    """Return the blocks to a batch: about a particle for each cache line of the grid, within 0.4 GB."""
    return min(max(cells**3 // (8 * BLOCK_ROWS), 32), 128)


class Batch:
    """Blocks of particles, each sorted by its plane of the grid, that are then assigned plane by plane.

    The planes in use stay in the cache, whatever the particles' order. Each thread owns a slab of the grid, so no
    copy is needed and the result is that of one thread. Positions are kept to 1e-9 of the box.
    """

    def __init__(self, cells: int, box: float, scheme: Scheme, blocks: int, kinds: int = 0) -> None:
        """Each particle has `kinds` weights."""
        self.cells, self.box, self.cloud, self.bits = cells, box, scheme == "cic", 31 - cells.bit_length()
        self.places = np.empty((blocks, 3 * BLOCK_ROWS), np.int32)
        self.weights = np.empty((kinds, blocks, BLOCK_ROWS), np.float32)
        self.starts = np.zeros((blocks, cells + 1), np.int64)

    def put(self, block: int, positions: np.ndarray, weights: Sequence[np.ndarray] = ()) -> None:
        """Replace a block by finite `positions`, of shape (N, 3). Threads may put different blocks at once."""
        assert len(positions) <= BLOCK_ROWS
        places = np.empty(positions.size, np.int32)
        _quantise(positions.ravel(), self.cells / self.box, 0.5 * self.cloud, self.cells, self.bits, places)
        ranks = np.empty(len(positions), np.uint32) if len(weights) else None
        _sort(places, self.bits, self.places[block], self.starts[block], ranks)
        for ordered, values in zip(self.weights[:, block], weights, strict=True):
            ordered[ranks] = values

    def add_to(self, grid: np.ndarray, blocks: int, kind: int | None = None) -> None:
        """Add the first `blocks` to the grid, with one kind of weight or none."""
        starts, threads = self.starts[:blocks], thread_count()
        below = starts.sum(axis=0)
        edges = [*np.searchsorted(below, below[-1] * np.arange(threads) // threads), self.cells]
        unit = float(FIXED_POINT) if grid.dtype.kind == "i" else 1.0
        weights = None if kind is None else self.weights[kind]
        planes = grid.reshape(self.cells, -1, copy=False)
        over_ranges(_assign, edges, planes, self.places, weights, starts, self.bits, unit, self.cloud)


def deposit(
    grid: np.ndarray,
    positions: np.ndarray,
    box: float,
    *,
    scheme: Scheme = "cic",
    masses: np.ndarray | None = None,
) -> None:
    """Add particles at finite `positions`, of shape (N, 3), to a cubic `grid` in place.

    A float grid receives the masses (1 by default), and an integer grid `FIXED_POINT` times them.
    """
    weights = [] if masses is None else [masses]
    size = min(math.ceil(len(positions) / BLOCK_ROWS), batch_blocks(len(grid)))
    batch = Batch(len(grid), box, scheme, size, len(weights))
    blocks = [slice(row, row + BLOCK_ROWS) for row in range(0, len(positions), BLOCK_ROWS)]

    def put(block: int, rows: slice) -> None:
        batch.put(block, positions[rows], [values[rows] for values in weights])

    while blocks:
        batch.add_to(grid, len(each(put, range(size), blocks)), 0 if weights else None)
        del blocks[:size]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _quantise(values: np.ndarray, scale: float, shift: float, cells: int, bits: int, out: np.ndarray) -> None:
    """Write coordinates in cells, wrapped into the box, with `bits` binary places."""
    one, last = float(1 << bits), np.int32((cells << bits) - 1)
    for index in range(len(values)):
        place = values[index] * scale - shift
        place -= cells * np.floor(place / cells)
        out[index] = max(min(np.int32(place * one), last), np.int32(0))


@numba.njit(cache=True, nogil=True)
def _sort(
    places: np.ndarray, bits: int, out: np.ndarray, starts: np.ndarray, ranks: np.ndarray | None
) -> None:
    # Unsigned indices spare numba's test for negative ones.
    starts[:] = 0
    for p in range(len(places) // 3):
        starts[np.uint64((places[3 * p] >> bits) + 1)] += 1
    starts[:] = np.cumsum(starts)
    free = starts.copy()
    for p in range(len(places) // 3):
        plane = np.uint64(places[3 * p] >> bits)
        rank = free[plane]
        free[plane] = rank + 1
        for axis in range(3):
            out[np.uint64(3 * rank + axis)] = places[3 * p + axis]
        if ranks is not None:
            ranks[p] = rank


@numba.njit(cache=True, nogil=True)
def _assign(
    start: int,
    stop: int,
    planes: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray | None,
    starts: np.ndarray,
    bits: int,
    unit: float,
    cloud: bool,
) -> None:
    cells, fraction, step, cast = len(planes), (1 << bits) - 1, 0.5**bits, planes.dtype.type
    spare = np.zeros_like(planes[0])  # takes the shares that belong to another thread's planes
    for i in range(start - cloud if start < stop else stop, stop):
        lower, upper = planes[i] if i >= start else spare, planes[i + 1] if i + 1 < stop else spare
        for block in range(len(starts)):
            row = places[block]
            for p in range(starts[block, i % cells], starts[block, i % cells + 1]):
                ahead = min(3 * (p + LOOKAHEAD), len(row) - 3)
                soon = (row[np.uint64(ahead + 1)] >> bits) * cells + (row[np.uint64(ahead + 2)] >> bits)
                x, y, z = row[np.uint64(3 * p)], row[np.uint64(3 * p + 1)], row[np.uint64(3 * p + 2)]
                near, k0 = (y >> bits) * cells, z >> bits
                mass = unit if weights is None else unit * weights[block, p]
                if not cloud:
                    prefetch(lower, soon)
                    lower[np.uint64(near + k0)] += cast(mass)
                    continue
                prefetch(upper, soon)
                prefetch(upper, soon + cells)
                prefetch(lower, soon)
                prefetch(lower, soon + cells)
                far, k1 = near + cells if near + cells < cells**2 else 0, k0 + 1 if k0 + 1 < cells else 0
                u, v, w = (x & fraction) * step, (y & fraction) * step, (z & fraction) * step
                for plane, share in ((lower, mass * (1 - u)), (upper, mass * u)):
                    plane[np.uint64(near + k0)] += cast(share * (1 - v) * (1 - w))
                    plane[np.uint64(near + k1)] += cast(share * (1 - v) * w)
                    plane[np.uint64(far + k0)] += cast(share * v * (1 - w))
                    plane[np.uint64(far + k1)] += cast(share * v * w)
