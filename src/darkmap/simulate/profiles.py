"""The inner structure of haloes, which a particle-mesh run leaves too diffuse and too cold."""

import numpy as np

from darkmap.constants import CRITICAL_DENSITY

# Duffy et al. (2008): the concentration at 2e12 Msun/h and its slope, for 200 times the mean density.
CONCENTRATION, CONCENTRATION_SLOPE = 10.14, -0.081
# Evrard et al. (2008): the velocity dispersion in km/s at an M200c of 1e15 Msun/h, and its slope.
DISPERSION, DISPERSION_SLOPE = 1082.9, 0.3361
M200C_SHARE = 0.68  # of the friends-of-friends mass
FURTHEST_MOVE = 1.5  # cells of the mesh, which is as far as its softening reaches


def nfw_radius(share: np.ndarray, concentration: np.ndarray) -> np.ndarray:
    """Return the radius, over the halo's own, within which an NFW profile has this share of its mass."""
    x = np.geomspace(1e-3, 1e3, 400)
    mass = np.log1p(x) - x / (1 + x)
    return np.interp(share * np.interp(concentration, x, mass), mass, x) / concentration


def halo_radius(mass: np.ndarray, omega_m: float) -> np.ndarray:
    """Return the radius in Mpc/h that holds 200 times the mean density."""
    return np.cbrt(mass / (4 / 3 * np.pi * 200 * omega_m * CRITICAL_DENSITY))


def velocity_dispersion(mass: np.ndarray) -> np.ndarray:
    """Return that of a halo in km/s, along one axis."""
    return DISPERSION * (M200C_SHARE * mass / 1e15) ** DISPERSION_SLOPE


def virialise(
    positions: np.ndarray,
    velocities: np.ndarray,
    halo: np.ndarray,
    density: np.ndarray,
    *,
    box: float,
    cell: float,
    particle_mass: float,
    omega_m: float,
) -> np.ndarray:
    """Give haloes an NFW profile and a virial velocity dispersion, in place, and return each particle's radius.

    The particles are sorted by `halo`. Each moves only towards its halo's centre and keeps its rank in radius, so
    shapes and large substructures remain. `density` at each particle locates the centres.
    """
    sizes = np.bincount(halo)
    starts, mass = np.cumsum(sizes) - sizes, sizes * particle_mass

    def mean(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(vectors * weights[:, None], starts, dtype=float)
        return (totals / np.bincount(halo, weights)[:, None]).astype(np.float32)[halo]

    peak = positions[np.lexsort((-density, halo))[starts]][halo]
    offset = (positions - peak + box / 2) % box - box / 2
    core = mean(offset, np.linalg.norm(offset, axis=1) < 2 * cell)
    offset -= core
    radius = np.maximum(np.linalg.norm(offset, axis=1), 1e-6)
    rank = np.empty(len(halo))
    rank[np.lexsort((radius, halo))] = np.arange(len(halo)) - starts[halo]
    outer = halo_radius(mass, omega_m)
    concentration = CONCENTRATION * (mass / 2e12) ** CONCENTRATION_SLOPE
    wanted = outer[halo] * nfw_radius((rank + 0.5) / sizes[halo], concentration[halo])
    moved = wanted.clip(radius - FURTHEST_MOVE * cell, radius)
    positions[:] = (peak + core + offset * (moved / radius)[:, None]) % box
    positions[positions >= box] = 0  # which rounding can reach

    bulk = mean(velocities, np.ones(len(halo), np.float32))
    velocities -= bulk
    found = np.sqrt(np.bincount(halo, np.mean(velocities**2, axis=1)) / sizes)
    velocities *= (velocity_dispersion(mass) / found)[halo, None]
    velocities += bulk
    return moved
