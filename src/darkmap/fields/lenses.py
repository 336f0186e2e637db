"""The geometry of weak lensing in a flat universe, in the Born approximation."""

import numba
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import hyp2f1

from darkmap.fields.interpolation import straddle

HUBBLE_LENGTH = 2997.92458  # Mpc/h


def comoving_distance(redshift: ArrayLike, omega_m: float) -> np.ndarray:
    """Return the distance in Mpc/h."""

    def integral(x: np.ndarray) -> np.ndarray:
        return x * hyp2f1(1 / 3, 1 / 2, 4 / 3, x**3 * omega_m / (omega_m - 1))

    return HUBBLE_LENGTH / np.sqrt(1 - omega_m) * (integral(1 + np.asarray(redshift)) - integral(np.ones(())))


def redshift_at(distance: ArrayLike, omega_m: float) -> np.ndarray:
    """Invert `comoving_distance`, up to a redshift of 30."""
    table = np.geomspace(1, 31, 4000) - 1
    return np.interp(np.asarray(distance), comoving_distance(table, omega_m), table)


def lensing_kernel(distances: np.ndarray, redshifts: ArrayLike, omega_m: float) -> np.ndarray:
    """Return the convergence for each Mpc/h of unit contrast, with the shape (source redshifts, distances)."""
    efficiency = distances * np.maximum(1 - distances / comoving_distance(redshifts, omega_m)[:, None], 0)
    return 1.5 * omega_m / HUBBLE_LENGTH**2 * (1 + redshift_at(distances, omega_m)) * efficiency


def nulling_weights(redshifts: ArrayLike, omega_m: float = 0.3) -> np.ndarray:
    """Return the combinations of maps at rising redshifts that are blind to nearer lenses, one for each but the first.

    Row i sees only lenses between the sources i - 1 and i + 1 (Bernardeau, Nishimichi & Taruya 2014).
    """
    inverse = 1 / comoving_distance(redshifts, omega_m)
    slopes = np.diff(np.eye(len(inverse)), axis=0) / -np.diff(inverse)[:, None]
    weights = np.diff(slopes, axis=0, prepend=0)
    return weights / np.diagonal(weights, 1)[:, None]


@numba.njit(cache=True, nogil=True, fastmath=True)
def add_lens(
    maps: np.ndarray, plane: np.ndarray, weights: np.ndarray, origin: np.ndarray, steps: np.ndarray
) -> None:
    """Add a periodic plane to each map with its weight. Pixel (i, j) looks at cell `origin + (i, j) @ steps`."""
    cells, row = len(plane), np.empty(maps.shape[2], np.float32)
    for i in range(maps.shape[1]):
        for j in range(len(row)):
            i0, i1, x = straddle(origin[0] + i * steps[0, 0] + j * steps[1, 0], cells)
            j0, j1, y = straddle(origin[1] + i * steps[0, 1] + j * steps[1, 1], cells)
            near = plane[i0, j0] + y * (plane[i0, j1] - plane[i0, j0])
            row[j] = near + x * (plane[i1, j0] + y * (plane[i1, j1] - plane[i1, j0]) - near)
        for source, weight in enumerate(weights):
            for j in range(len(row)):
                maps[source, i, j] += weight * row[j]
