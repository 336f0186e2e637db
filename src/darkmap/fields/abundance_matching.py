"""Abundance matching, which pairs objects of equal rank per volume."""

import numpy as np

FAINTEST = -12.0  # M_B of the dwarfs whose distances trace the nearby flow
# Kochanek et al. (2001), for total K magnitudes at h = 0.75: M*, alpha and phi* in h^3 Mpc^-3.
K_KNEE, K_SLOPE, K_DENSITY = -24.2, -1.09, 0.0116


def density_above(values: np.ndarray, volume: float) -> np.ndarray:
    """Return, for each value, the number density of those at least as large."""
    density = np.empty(len(values))
    density[np.argsort(-values, kind="stable")] = (np.arange(len(values)) + 0.5) / volume
    return density


def k_magnitudes(stellar_mass: np.ndarray, volume: float) -> np.ndarray:
    """Return the M_K that has the same rank in the observed luminosity function as each stellar mass has."""
    magnitudes, step = np.linspace(-28, -5, 2301, retstep=True)
    light = 10 ** (-0.4 * (magnitudes - K_KNEE))
    brighter = np.cumsum(0.4 * np.log(10) * step * K_DENSITY * light ** (K_SLOPE + 1) * np.exp(-light))
    return np.interp(density_above(stellar_mass, volume), brighter, magnitudes)
