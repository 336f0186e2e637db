"""Redshifts, distances and peculiar velocities in a flat universe, without the approximation v = cz."""

from functools import cache

import numpy as np

from darkmap.constants import LIGHT
from darkmap.fields.gravity import HUBBLE

OMEGA_M = 0.31  # at 100 Mpc/h, a change by 0.03 moves a distance by less than 0.1%


@cache
def _table() -> tuple[np.ndarray, np.ndarray]:
    redshift = np.linspace(-0.05, 1, 2101)
    middle = (redshift[1:] + redshift[:-1]) / 2
    distance = np.append(0, np.cumsum(np.diff(redshift) / np.sqrt(OMEGA_M * (1 + middle) ** 3 + 1 - OMEGA_M)))
    return redshift, LIGHT / HUBBLE * (distance - np.interp(0, redshift, distance))


def comoving_distance(redshift: np.ndarray) -> np.ndarray:
    """Return the distance in Mpc/h at which the expansion alone gives this redshift, up to z = 1."""
    return np.interp(redshift, *_table())


def cosmological_redshift(distance: np.ndarray) -> np.ndarray:
    """Invert `comoving_distance`."""
    return np.interp(distance, *_table()[::-1])


def shifted(redshift: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """Return a redshift after a further recession at this speed in km/s."""
    return (1 + redshift) * (1 + speed / LIGHT) - 1


def unshifted(redshift: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """Invert `shifted`."""
    return (1 + redshift) / (1 + speed / LIGHT) - 1


def peculiar_velocity(redshift: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Return the radial velocity in km/s that gives this redshift to an object at a comoving distance."""
    expansion = cosmological_redshift(distance)
    return LIGHT * (redshift - expansion) / (1 + expansion)
