"""Statistics of the cosmic web's shape, which ignore the one-point distribution."""

import numpy as np
from scipy.ndimage import label
from scipy.special import ndtri

from darkmap.fields.cubes import smooth

MARGIN = 4  # voxels that are dropped at each face
DENSE, EMPTY = 0.84, -1.28  # normal scores: the densest fifth, and the emptiest tenth
FLAT = 0.3  # the most curvature along a filament, over that across it


def web_shape(density: np.ndarray) -> tuple[float, int]:
    """Return the share of dense voxels that lie on filaments, and the number of separate voids."""
    smoothed = smooth(density, 1.0)
    scores = np.empty(density.shape, np.float32)
    scores.flat[np.argsort(smoothed, axis=None)] = ndtri((np.arange(density.size) + 0.5) / density.size)
    inner = (slice(MARGIN, -MARGIN),) * 3
    dense = scores[inner] > DENSE
    hessian = [[second[inner][dense] for second in np.gradient(first)] for first in np.gradient(scores)]
    _, across, along = np.linalg.eigvalsh(np.moveaxis(np.array(hessian), -1, 0)).T
    return float(np.mean(np.abs(along) < -FLAT * across)), label(scores[inner] < EMPTY)[1]
