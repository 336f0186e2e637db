"""Directions on the sky. Cubes have supergalactic axes; masks and sky maps are Galactic."""

import numpy as np
from numpy.typing import ArrayLike

from darkmap.constants import SUN_MOTIONS


def unit_vectors(longitude: ArrayLike, latitude: ArrayLike) -> np.ndarray:
    """Return Cartesian directions, of shape (..., 3), for angles in degrees."""
    lon, lat = np.radians(longitude), np.radians(latitude)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def angles(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the longitude and latitude of vectors, in degrees."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))


_SGX, _SGZ = unit_vectors(137.37, 0.0), unit_vectors(47.37, 6.32)
# Rows are SGX, SGY and SGZ in Galactic coordinates.
_ROTATION = np.stack([_SGX, np.cross(_SGZ, _SGX), _SGZ])


def to_supergalactic(galactic: np.ndarray) -> np.ndarray:
    """Rotate vectors of shape (..., 3) from Galactic to supergalactic axes."""
    return galactic @ _ROTATION.T


def to_galactic(supergalactic: np.ndarray) -> np.ndarray:
    """Rotate vectors of shape (..., 3) from supergalactic to Galactic axes."""
    return supergalactic @ _ROTATION


def off_plane(supergalactic: np.ndarray, latitude: float) -> np.ndarray:
    """Return whether unit vectors lie more than `latitude` degrees from the Galactic plane."""
    return np.abs(supergalactic @ _ROTATION[:, 2]) > np.sin(np.radians(latitude))


# On supergalactic axes, in km/s. The last two are motions in the CMB frame.
SUN_IN_GALAXY, SUN_IN_CMB = (to_supergalactic(np.array(SUN_MOTIONS[frame])) for frame in ("galactic", "cmb"))
MILKY_WAY = SUN_IN_CMB - SUN_IN_GALAXY
LOCAL_GROUP = SUN_IN_CMB - to_supergalactic(np.array(SUN_MOTIONS["local_group"]))
