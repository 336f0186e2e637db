"""Finding the cells of a periodic grid around a point, inside compiled loops."""

import numba
import numpy as np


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


@numba.njit(inline="always")
def mix(first: np.float32, second: np.float32, share: np.float32) -> np.float32:
    """Interpolate linearly."""
    return first + share * (second - first)
