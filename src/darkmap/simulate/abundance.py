"""Stellar masses and magnitudes by abundance matching, at the number densities of TNG100-1 (Nelson et al. 2019)."""

import numpy as np
from scipy.integrate import cumulative_trapezoid

from darkmap.fields.abundance_matching import FAINTEST

TNG100_VOLUME = 75.0**3  # (Mpc/h)^3

# log10 of the stellar mass in Msun/h, and the galaxies of TNG100-1 above it. The first count is extrapolated.
_STELLAR_MASS_FUNCTION = np.array(
    [
        (6.0, 217_000),
        (8.0, 43_407),
        (8.5, 28_528),
        (9.0, 17_557),
        (9.5, 9_901),
        (10.0, 5_037),
        (10.25, 3_370),
        (10.5, 1_863),
        (10.75, 917),
        (11.0, 407),
        (11.25, 177),
        (11.5, 77),
        (11.75, 28),
        (12.0, 9),
        (12.25, 2),
        (12.75, 0.01),
    ]
)

# A Schechter function of the observed B-band shape, scaled to TNG100-1's 48,296 galaxies brighter than -15.
_KNEE, _SLOPE = -20.5, -1.21
_MAGNITUDES = np.linspace(-24, -12, 1201)
_LUMINOSITY = 10 ** (-0.4 * (_MAGNITUDES - _KNEE))
_BRIGHTER = cumulative_trapezoid(_LUMINOSITY ** (_SLOPE + 1) * np.exp(-_LUMINOSITY), _MAGNITUDES, initial=0)
_BRIGHTER *= 48_296 / TNG100_VOLUME / np.interp(-15, _MAGNITUDES, _BRIGHTER)

GALAXY_DENSITY = float(np.interp(FAINTEST, _MAGNITUDES, _BRIGHTER))


def stellar_mass_at(density: np.ndarray) -> np.ndarray:
    """Return the stellar mass, in Msun/h, above which galaxies have this number density."""
    log_mass, count = _STELLAR_MASS_FUNCTION[::-1].T
    return 10 ** np.interp(np.log(density * TNG100_VOLUME), np.log(count), log_mass)


def magnitude_at(density: np.ndarray) -> np.ndarray:
    """Return the M_B above whose luminosity galaxies have this number density."""
    return np.interp(density, _BRIGHTER, _MAGNITUDES)
