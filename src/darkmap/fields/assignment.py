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
STRIP = 256  # particles whose shares are computed together
PRIVATE_BYTES = 2**30  # for the threads' own copies of a grid


def batch_blocks(cells: int) -> int:
    """Return the blocks to a batch: about a particle for each cache line of the grid, within 0.4 GB."""
    return min(max(cells**3 // (8 * BLOCK_ROWS), 32), 128)


def sorting_pays(positions: np.ndarray, box: float, grid_bytes: int) -> bool:
    """Return whether a `Batch` is needed: for particles that come in no order, or a grid too large to copy."""
    jumps = np.abs(np.diff(positions, axis=0)).max(axis=1) > box / 16
    return grid_bytes * (thread_count() - 1) > PRIVATE_BYTES or bool(jumps.sum() > len(jumps) / 4)


def add_unsorted(
    grid: np.ndarray, positions: np.ndarray, box: float, scheme: Scheme, weights: np.ndarray | None
) -> None:
    """Add particles to an integer grid that no other thread uses. The sums equal those of a `Batch`."""
    cells, weights = len(grid), None if weights is None else weights.astype(np.float32)
    _stream(
        grid.reshape(-1, copy=False),
        cells,
        positions.ravel(),
        cells / box,
        weights,
        _bits(cells),
        scheme == "cic",
    )


def _bits(cells: int) -> int:
    return 31 - cells.bit_length()


class Batch:
    """Blocks of particles, each sorted by its plane of the grid, that are then assigned plane by plane.

    The planes in use stay in the cache, whatever the particles' order. Each thread owns a slab of the grid, so no
    copy is needed and the result is that of one thread. Positions are kept to 1e-9 of the box.
    """

    def __init__(self, cells: int, box: float, scheme: Scheme, blocks: int, kinds: int = 0) -> None:
        """Each particle has `kinds` weights."""
        self.cells, self.box, self.cloud, self.bits = cells, box, scheme == "cic", _bits(cells)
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
        weights = None if kind is None else self.weights[kind].ravel()
        over_ranges(
            _assign,
            edges,
            grid.reshape(-1, copy=False),
            self.cells,
            self.places,
            weights,
            starts,
            self.bits,
            unit,
            self.cloud,
        )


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
def _stream(
    flat: np.ndarray,
    cells: int,
    values: np.ndarray,
    scale: float,
    weights: np.ndarray | None,
    bits: int,
    cloud: bool,
) -> None:
    places, work = np.empty(3 * STRIP, np.int32), _workspace(flat)
    for first in range(0, len(values) // 3, STRIP):
        strip = values[3 * first : 3 * (first + STRIP)]
        _quantise(strip, scale, 0.5 * cloud, cells, bits, places)
        _add_strip(
            flat, cells, 0, cells, places[: len(strip)], weights, first, bits, float(FIXED_POINT), cloud, work
        )


@numba.njit(cache=True, nogil=True)
def _assign(
    start: int,
    stop: int,
    flat: np.ndarray,
    cells: int,
    places: np.ndarray,
    weights: np.ndarray | None,
    starts: np.ndarray,
    bits: int,
    unit: float,
    cloud: bool,
) -> None:
    work = _workspace(flat)
    for i in range(start - (cloud and stop - start < cells) if start < stop else stop, stop):
        for block in range(len(starts)):
            last = starts[block, i % cells + 1]
            for first in range(starts[block, i % cells], last, STRIP):
                strip = places[block, 3 * first : 3 * min(first + STRIP, last)]
                _add_strip(
                    flat,
                    cells,
                    start,
                    stop,
                    strip,
                    weights,
                    block * BLOCK_ROWS + first,
                    bits,
                    unit,
                    cloud,
                    work,
                )


@numba.njit(inline="always")
def _workspace(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(5 * STRIP, np.uint64), np.empty(8 * STRIP, flat.dtype)


@numba.njit(cache=True, nogil=True)
def _add_strip(
    flat: np.ndarray,
    cells: int,
    start: int,
    stop: int,
    places: np.ndarray,
    weights: np.ndarray | None,
    first: int,
    bits: int,
    unit: float,
    cloud: bool,
    work: tuple[np.ndarray, np.ndarray],
) -> None:
    """Add to the planes from `start` to `stop`. Shares are found first, in a loop that vectorises."""
    (where, shares), count = work, len(places) // 3
    fraction, step, cast = (1 << bits) - 1, 0.5**bits * cloud, flat.dtype.type
    for p in range(count):
        x, y, z = places[3 * p], places[3 * p + 1], places[3 * p + 2]
        i0, j0, k0 = x >> bits, y >> bits, z >> bits
        i1, j1 = i0 + 1 if i0 + 1 < cells else 0, j0 + 1 if j0 + 1 < cells else 0
        mass = unit if weights is None else unit * weights[np.uint64(first + p)]
        u, v, w = (x & fraction) * step, (y & fraction) * step, (z & fraction) * step
        # A share of another thread's plane is dropped, and a zero goes to this thread's plane instead.
        own0, own1 = (start <= i0) & (i0 < stop), (start <= i1) & (i1 < stop)
        lower, upper = (i0 if own0 else i1) * cells, (i1 if own1 else i0) * cells
        where[p], where[STRIP + p] = (lower + j0) * cells + k0, (lower + j1) * cells + k0
        where[2 * STRIP + p], where[3 * STRIP + p] = (upper + j0) * cells + k0, (upper + j1) * cells + k0
        where[4 * STRIP + p] = 1 if k0 + 1 < cells else 1 - cells
        low, high = mass * (1 - u) * own0, mass * u * own1
        shares[p], shares[STRIP + p] = cast(low * (1 - v) * (1 - w)), cast(low * (1 - v) * w)
        shares[2 * STRIP + p], shares[3 * STRIP + p] = cast(low * v * (1 - w)), cast(low * v * w)
        shares[4 * STRIP + p] = cast(high * (1 - v) * (1 - w))
        shares[5 * STRIP + p] = cast(high * (1 - v) * w)
        shares[6 * STRIP + p], shares[7 * STRIP + p] = cast(high * v * (1 - w)), cast(high * v * w)
    if not cloud:
        for p in range(count):
            prefetch(flat, where[p + LOOKAHEAD])
            flat[where[p]] += shares[p]
        return
    for p in range(count):
        beside = where[4 * STRIP + p]
        for row in range(4):
            prefetch(flat, where[row * STRIP + p + LOOKAHEAD])
            cell = where[row * STRIP + p]
            flat[cell] += shares[2 * row * STRIP + p]
            flat[cell + beside] += shares[(2 * row + 1) * STRIP + p]
