"""Mass assignment to a periodic grid. Cell i spans [i, i + 1) x box / cells."""

from collections.abc import Sequence
from typing import Literal

import numba
import numpy as np
from scipy.ndimage import gaussian_filter

from darkmap.threads import over_ranges, thread_count

Scheme = Literal["ngp", "cic"]

# What a particle of unit mass adds to an integer grid. Integer sums are the same in any order, and
# 3e10 particles fit in one cell.
FIXED_POINT = 2**28


def deposit(
    grid: np.ndarray,
    positions: np.ndarray,
    box: float,
    *,
    scheme: Scheme = "cic",
    masses: np.ndarray | None = None,
) -> None:
    """Add particles at finite `positions`, of shape (N, 3), to a cubic `grid` in place.

    A float grid receives the masses (1 by default), and an integer grid `FIXED_POINT` times them. Each
    thread owns a slab of the grid, so no copy is needed and the result is that of one thread.
    """
    if not len(positions):
        return
    cells = len(grid)
    scale = cells / box
    sample = np.sort(np.floor(positions[:: 1 + len(positions) // 1024, 0] * scale) % cells)
    threads = thread_count()
    edges = [0, *(int(sample[len(sample) * part // threads]) for part in range(1, threads)), cells]
    unit = float(FIXED_POINT) if grid.dtype.kind == "i" else 1.0
    over_ranges(_cic if scheme == "cic" else _ngp, edges, grid, positions, masses, scale, unit)


def mean_velocity(mass: np.ndarray, momenta: Sequence[np.ndarray], sigma: float) -> np.ndarray:
    """Return the mass-weighted velocity in a periodic Gaussian of `sigma` cells, with the component last.

    A trace of a Gaussian four times as wide gives a value to places without particles.
    """

    def smoothed(grid: np.ndarray) -> np.ndarray:
        near = gaussian_filter(grid.astype(np.float32), sigma, mode="wrap")
        return near + 1e-4 * gaussian_filter(near, 4 * sigma, mode="wrap")

    weight = np.maximum(smoothed(mass), np.finfo(np.float32).tiny)
    return np.stack([smoothed(momentum) / weight for momentum in momenta], axis=-1)


@numba.njit(inline="always")
def wrap(index: int, cells: int) -> int:
    """Wrap a cell index, without a division in the usual case."""
    return index if 0 <= index < cells else index % cells


@numba.njit(inline="always")
def straddle(coordinate: float, cells: int) -> tuple[int, int, float]:
    """Return the two cells whose centres enclose a coordinate in cell units, and the second's weight."""
    below = np.floor(coordinate - 0.5)
    first = wrap(int(below), cells)
    return first, first + 1 if first + 1 < cells else 0, coordinate - 0.5 - below


@numba.njit(cache=True, nogil=True)
def _ngp(
    start: int,
    stop: int,
    grid: np.ndarray,
    positions: np.ndarray,
    masses: np.ndarray | None,
    scale: float,
    unit: float,
) -> None:
    cells = len(grid)
    for p in range(len(positions)):
        i = wrap(int(np.floor(positions[p, 0] * scale)), cells)
        if start <= i < stop:
            j = wrap(int(np.floor(positions[p, 1] * scale)), cells)
            k = wrap(int(np.floor(positions[p, 2] * scale)), cells)
            grid[i, j, k] += grid.dtype.type(unit if masses is None else unit * masses[p])


@numba.njit(cache=True, nogil=True)
def _cic(
    start: int,
    stop: int,
    grid: np.ndarray,
    positions: np.ndarray,
    masses: np.ndarray | None,
    scale: float,
    unit: float,
) -> None:
    cells = len(grid)
    flat = grid.reshape(-1)
    cast = grid.dtype.type
    for p in range(len(positions)):
        i0, i1, x = straddle(positions[p, 0] * scale, cells)
        if not (start <= i0 < stop or start <= i1 < stop):
            continue
        j0, j1, y = straddle(positions[p, 1] * scale, cells)
        k0, k1, z = straddle(positions[p, 2] * scale, cells)
        mass = unit if masses is None else unit * masses[p]
        for i, share in ((i0, mass * (1 - x)), (i1, mass * x)):
            if start <= i < stop:
                near, far = (i * cells + j0) * cells, (i * cells + j1) * cells
                # Unsigned indices spare numba's test for negative ones.
                flat[np.uint64(near + k0)] += cast(share * (1 - y) * (1 - z))
                flat[np.uint64(near + k1)] += cast(share * (1 - y) * z)
                flat[np.uint64(far + k0)] += cast(share * y * (1 - z))
                flat[np.uint64(far + k1)] += cast(share * y * z)
