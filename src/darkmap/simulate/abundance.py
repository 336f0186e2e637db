"""The galaxy-halo relation of TNG100-1 (Nelson et al. 2019), and the number densities that galaxies are matched to."""

import numpy as np
from scipy.interpolate import PchipInterpolator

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

# M_B, and the brighter galaxies in each (Mpc/h)^3. From -20 to -19 these are the counts of Kourkchi & Tully (2017)
# within 30 Mpc/h, and at -15 that of TNG100-1. Brighter ones lie between the two, and the rest continue smoothly.
_LUMINOSITY_FUNCTION = np.array(
    [
        (-24, 1e-8),
        (-23, 2e-6),
        (-22, 1.6e-4),
        (-21, 0.0023),
        (-20, 0.0083),
        (-19, 0.019),
        (-17, 0.054),
        (-15, 48_296 / TNG100_VOLUME),
        (-11, 0.34),
    ]
)

# The median log10 of the stellar mass of TNG100-1's centrals, by log10 of the halo mass, both in Msun/h.
_HALO_MASSES = (8.0, 11.25, 11.5, 11.75, 12.0, 12.5, 13.0, 13.5, 14.0, 15.5)
_STELLAR_MASSES = (3.6, 9.33, 9.77, 10.17, 10.46, 10.82, 11.18, 11.52, 11.85, 12.8)

# By log10 of the stellar mass: the 16th, 50th and 84th percentile of M_B, for TNG100-1's centrals and satellites.
_LIGHT = np.array(
    [
        (5.0, -9.3, -8.9, -8.5, -8.9, -8.0, -7.3),
        (9.25, -18.77, -18.36, -17.94, -18.39, -17.37, -16.66),
        (9.75, -19.87, -19.46, -19.03, -19.43, -18.6, -17.87),
        (10.0, -20.37, -19.99, -19.54, -20.11, -19.33, -18.45),
        (10.25, -20.86, -20.39, -19.34, -20.71, -19.61, -18.95),
        (10.5, -21.1, -20.22, -19.63, -20.86, -19.95, -19.55),
        (10.75, -21.2, -20.62, -20.26, -21.18, -20.45, -20.09),
        (11.0, -21.57, -21.14, -20.79, -21.57, -21.13, -20.81),
        (11.5, -22.72, -22.39, -22.09, -22.5, -22.27, -22.1),
        (13.0, -26.2, -25.9, -25.6, -26.2, -25.9, -25.6),
    ]
)

_MAGNITUDES = np.linspace(-24, -11, 1301)
_LOG_BRIGHTER = PchipInterpolator(_LUMINOSITY_FUNCTION[:, 0], np.log(_LUMINOSITY_FUNCTION[:, 1]))(_MAGNITUDES)
GALAXY_DENSITY = float(np.exp(np.interp(FAINTEST, _MAGNITUDES, _LOG_BRIGHTER)))


def typical_stellar_mass(halo_mass: np.ndarray) -> np.ndarray:
    """Return log10 of the median stellar mass in haloes of these masses."""
    return np.interp(np.log10(halo_mass), _HALO_MASSES, _STELLAR_MASSES)


def magnitude_with(stellar_mass: np.ndarray, central: np.ndarray, deviate: np.ndarray) -> np.ndarray:
    """Return the M_B that lies so many standard deviations from the median. Satellites are older, and fainter."""
    columns = [np.interp(np.log10(stellar_mass), _LIGHT[:, 0], column) for column in _LIGHT.T[1:]]
    bright, median, faint = np.where(central, columns[:3], columns[3:])
    return np.asarray(median + deviate * np.where(deviate < 0, median - bright, faint - median))


def stellar_mass_at(density: np.ndarray) -> np.ndarray:
    """Return the stellar mass, in Msun/h, above which galaxies have this number density."""
    log_mass, count = _STELLAR_MASS_FUNCTION[::-1].T
    return 10 ** np.interp(np.log(density * TNG100_VOLUME), np.log(count), log_mass)


def magnitude_at(density: np.ndarray) -> np.ndarray:
    """Return the M_B above whose luminosity galaxies have this number density."""
    return np.interp(np.log(density), _LOG_BRIGHTER, _MAGNITUDES)
