"""The tidal field of matter that is known in nested cubes."""

from functools import lru_cache

import numpy as np
from scipy import fft

from darkmap.fields.cubes import gather, voxel_positions
from darkmap.fields.nested import Cubes
from darkmap.fields.spectra import squared_wavenumbers, wavevectors

PADDING = 1.5
UPPER = np.triu_indices(3)


def tidal_tensors(densities: Cubes, points: np.ndarray, scale: float) -> np.ndarray:
    """Return the Hessian of the potential whose Laplacian is the smoothed overdensity, with the shape (N, 3, 3).

    Each cube adds the tides of what the one around it lacks. The largest is taken to be periodic.
    """
    tensors, reach = np.zeros((len(points), 3, 3), np.float32), np.abs(points).max(axis=1)
    for depth, (side, density) in enumerate(densities):
        cells, (around_side, around) = len(density), densities[depth - 1]
        if depth and (around_side / len(around) <= scale / 2 or reach.min() > PADDING * side / 2):
            break
        known = np.ones_like(density)
        if depth:
            known = gather(around[..., None], around_side, _voxels(cells, side)).reshape(density.shape)
        margin = round(cells * (PADDING - 1) / 2) if depth or len(densities) == 1 else 0
        modes = fft.rfftn(np.pad(density - known, margin).astype(np.float32))
        padded, rows = side * (1 + 2 * margin / cells), np.flatnonzero(reach <= side * (0.5 + margin / cells))
        for i, j, kernel in zip(*UPPER, _tidal_kernels(cells + 2 * margin, padded, scale)):
            values = gather(fft.irfftn(kernel * modes)[..., None], padded, points[rows], True)[:, 0]
            tensors[rows, i, j] += values
            tensors[rows, j, i] = tensors[rows, i, j]
    return tensors


@lru_cache(4)
def _voxels(cells: int, side: float) -> np.ndarray:
    return voxel_positions(cells, side).reshape(-1, 3)


@lru_cache(4)
def _tidal_kernels(cells: int, side: float, scale: float) -> list[np.ndarray]:
    k, squared = wavevectors(cells, side), squared_wavenumbers(cells, side)
    window = np.exp(-squared * scale**2 / 2) / np.maximum(squared, 1e-30)
    kernels = [(k[i] * k[j] * window).astype(np.float32) for i, j in zip(*UPPER)]
    for kernel, i, j in zip(kernels, *UPPER):
        kernel[0, 0, 0] = (i == j) / 3  # the mean overdensity has no preferred axis
    return kernels
