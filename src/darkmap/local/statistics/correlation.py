"""The paper's test of a model: are its cubes' correlation functions distributed like the true ones?"""

import numpy as np
from scipy.stats import ks_2samp

from darkmap.fields.spectra import correlation_function

KS_RANGES = ((0, 1), (1, 3), (3, 10))  # Mpc/h


def correlations(density: np.ndarray, voxel: float) -> np.ndarray:
    """Return xi at 0, 1, 2, ... voxels, out to the end of `KS_RANGES` or half the cube."""
    reach = min(round(KS_RANGES[-1][1] / voxel), len(density) // 2)
    return correlation_function(density - np.float32(1), reach)


def correlation_ks(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Return the Kolmogorov-Smirnov statistic across cubes (rows) at each separation (columns)."""
    return ks_2samp(predicted, true, method="asymp").statistic
