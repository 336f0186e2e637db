"""Column densities on the sky, and their angular covariance. Maps are Galactic and NESTED."""

from collections.abc import Sequence
from functools import lru_cache

import healpy
import numba
import numpy as np
from scipy.optimize import curve_fit

from darkmap.fields.frames import to_supergalactic
from darkmap.fields.interpolation import mix
from darkmap.threads import over_items

LANES = 16  # cubes that share one pass along the sight lines; a constant, so that the loop is vectorised
SAMPLES_PER_VOXEL = 2


def column_densities(
    cubes: np.ndarray, side: float, edges: Sequence[float] | np.ndarray, nside: int
) -> np.ndarray:
    """Return Sigma / Sigma_0, the mean density along each sight line through each shell.

    `cubes` has shape (N, cells, cells, cells) and is interpolated linearly. The result has shape
    (N, shells, pixels).
    """
    cells = cubes.shape[1]
    radii = np.asarray(edges, float) * cells / side
    directions = sight_lines(nside)
    columns = np.empty((len(cubes), len(radii) - 1, len(directions)), np.float32)
    for first in range(0, len(cubes), LANES):
        batch = cubes[first : first + LANES].reshape(-1, cells**3)
        lanes = np.zeros((cells**3, LANES), np.float32)
        lanes[:, : len(batch)] = batch.T
        over_items(
            _integrate,
            len(directions),
            lanes.ravel(),
            cells,
            directions,
            radii,
            columns[first : first + LANES],
        )
    return columns


@lru_cache(maxsize=2)
def sight_lines(nside: int) -> np.ndarray:
    """Return the supergalactic direction of each pixel."""
    return to_supergalactic(np.stack(healpy.pix2vec(nside, np.arange(12 * nside**2), nest=True), axis=1))


@numba.njit(inline="always")
def _locate(offset: float, cells: int) -> tuple[int, np.float32]:
    coordinate = min(max(offset + cells / 2 - 0.5, 0.0), cells - 1.0)
    below = min(int(coordinate), cells - 2)
    return below, np.float32(coordinate - below)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _integrate(
    start: int,
    stop: int,
    lanes: np.ndarray,
    cells: int,
    directions: np.ndarray,
    radii: np.ndarray,
    out: np.ndarray,
) -> None:
    total = np.empty(LANES, np.float32)
    dz, dy, dx = np.uint64(LANES), np.uint64(cells * LANES), np.uint64(cells * cells * LANES)
    for shell in range(len(radii) - 1):
        width = radii[shell + 1] - radii[shell]
        samples = int(np.ceil(width * SAMPLES_PER_VOXEL))
        for pixel in range(start, stop):
            total[:] = 0
            for sample in range(samples):
                radius = radii[shell] + (sample + 0.5) * width / samples
                i, x = _locate(radius * directions[pixel, 0], cells)
                j, y = _locate(radius * directions[pixel, 1], cells)
                k, z = _locate(radius * directions[pixel, 2], cells)
                corner = np.uint64(((i * cells + j) * cells + k) * LANES)
                for lane in range(LANES):
                    a = corner + np.uint64(lane)
                    b, c, d = a + dy, a + dx, a + dx + dy
                    low = mix(mix(lanes[a], lanes[a + dz], z), mix(lanes[b], lanes[b + dz], z), y)
                    high = mix(mix(lanes[c], lanes[c + dz], z), mix(lanes[d], lanes[d + dz], z), y)
                    total[lane] += mix(low, high, x)
            for cube in range(len(out)):
                out[cube, shell, pixel] = total[cube] / samples


def degrade(maps: np.ndarray, nside: int) -> np.ndarray:
    """Average NESTED maps, along the last axis, into larger pixels."""
    while maps.shape[-1] > 12 * nside**2:
        maps = (maps[..., 0::4] + maps[..., 1::4] + maps[..., 2::4] + maps[..., 3::4]) / 4
    return maps


def outside_mask(maps: np.ndarray, latitude: float) -> np.ndarray:
    """Return which pixels of NESTED maps lie more than `latitude` degrees from the Galactic plane."""
    pixels = maps.shape[-1]
    latitudes = healpy.pix2ang(healpy.npix2nside(pixels), np.arange(pixels), nest=True, lonlat=True)[1]
    return np.abs(latitudes) > latitude


def angular_power(sky: np.ndarray, nside: int) -> np.ndarray:
    """Return C_l of one NESTED map up to l = 2 nside, after degrading it to `nside`."""
    ring = degrade(sky, nside)[_ring_order(nside)].astype(np.float64)
    return healpy.alm2cl(healpy.map2alm(ring, lmax=2 * nside, iter=0))


@lru_cache(maxsize=8)
def _ring_order(nside: int) -> np.ndarray:
    return healpy.ring2nest(nside, np.arange(12 * nside**2))


def angular_covariance(power: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """Return C(theta), the sum of (2 l + 1) C_l P_l(cos theta) / 4 pi."""
    weights = (2 * np.arange(len(power)) + 1) / (4 * np.pi)
    return np.polynomial.legendre.legval(np.cos(np.radians(degrees)), weights * power)


def fit_exponential(degrees: np.ndarray, covariance: np.ndarray) -> tuple[float, float]:
    """Fit C_0 exp(-theta / theta_0) out to where the covariance first falls to 5% of C(0).

    Return C_0 and theta_0, which is NaN if nothing varies.
    """
    if not covariance[0] > 0:
        return 0.0, np.nan
    shape = covariance / covariance[0]
    end = max(int(np.argmax(np.append(shape, 0) < 0.05)), 3)
    (height, scale), _ = curve_fit(
        lambda angle, height, scale: height * np.exp(-angle / scale),
        degrees[:end],
        shape[:end],
        p0=(1, degrees[end - 1] / 3),
        bounds=(0, np.inf),
    )
    return float(height * covariance[0]), float(scale)
