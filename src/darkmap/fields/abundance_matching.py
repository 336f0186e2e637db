"""Abundance matching, which pairs objects of equal rank per volume."""

import numpy as np

FAINTEST = -14.0  # a magnitude below the usual cut, so that distance errors can scatter galaxies across it


def density_above(values: np.ndarray, volume: float) -> np.ndarray:
    """Return, for each value, the number density of those at least as large."""
    density = np.empty(len(values))
    density[np.argsort(-values, kind="stable")] = (np.arange(len(values)) + 0.5) / volume
    return density
