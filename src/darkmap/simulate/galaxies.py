"""Galaxies in the haloes of a particle-mesh run, and below its resolution."""

import numpy as np
from scipy.optimize import brentq

from darkmap.fields.abundance_matching import density_above
from darkmap.io.groups import Subhaloes
from darkmap.io.units import Frame
from darkmap.simulate import abundance
from darkmap.simulate.profiles import halo_radius, velocity_dispersion
from darkmap.simulate.settings import GalaxyPhysics

HALO_SLOPE, SATELLITE_SLOPE = 0.9, 0.95  # of the numbers above a mass
SURPLUS = 1.2  # more hosts than galaxies, so that the faintest bin is complete after scatter
# Haloes above 1e11 Msun/h in each (Mpc/h)^3, as in TNG100. It anchors the power law of the unresolved ones.
HALO_DENSITY, HALO_MASS = 0.027, 1e11
# Haloes are resolved above this mass in Msun/h or, in a coarse box, above so many particles.
LARGEST_CORRECTED, RESOLVED = 1e12, 90
STEEPENING = 1.3e14  # Msun/h, towards which the mass function falls below that power law
SATELLITE_SPREAD = 0.35  # along each axis, in halo radii, as an NFW profile has it
USUAL_LIGHT_SCATTER = 0.2  # dex, which the scatter of TNG100 is on average


def populate(
    positions: np.ndarray,
    velocities: np.ndarray,
    halo: np.ndarray,
    density: np.ndarray,
    frame: Frame,
    particle_mass: float,
    physics: GalaxyPhysics,
    rng: np.random.Generator,
) -> Subhaloes:
    """Place galaxies on particles, which are sorted by `halo` and radius, with those outside haloes (-1) last.

    A halo has a central galaxy at its first particle, moving with the halo, and a Poisson number of
    satellites on random members. Haloes below the resolution follow a power law in mass, and are drawn
    from the free particles with a probability of rho / (rho + void_density). Stellar masses and magnitudes
    are drawn from the relations of TNG100, and then matched by rank to the observed number densities.
    """
    volume = frame.box**3
    sizes = np.bincount(halo[halo >= 0])
    starts = np.cumsum(sizes) - sizes
    bound = int(sizes.sum())
    resolved = max(LARGEST_CORRECTED, RESOLVED * particle_mass)
    # The mesh loses much of a small halo's mass, and seldom its rank.
    halo_mass = np.maximum(sizes * particle_mass, _mass_at((np.arange(len(sizes)) + 0.5) / volume, resolved))

    def unresolved(least: float) -> float:
        return max(HALO_DENSITY * volume * (least / HALO_MASS) ** -HALO_SLOPE - len(sizes), 0)

    # A coarse box misses small groups too, and those need satellites.
    ranks = np.arange(len(sizes), len(sizes) + unresolved(LARGEST_CORRECTED) - 1)
    host_mass = np.concatenate([halo_mass, _mass_at((ranks + 0.5) / volume, resolved)])

    def satellites(least: float) -> np.ndarray:
        return physics.satellites * np.maximum((host_mass / least) ** SATELLITE_SLOPE - 2**SATELLITE_SLOPE, 0)

    wanted = SURPLUS * physics.share * abundance.GALAXY_DENSITY * volume
    least = brentq(lambda mass: len(sizes) + unresolved(mass) + satellites(mass).sum() - wanted, 1e8, 1e16)

    bulk = np.add.reduceat(velocities[:bound], starts, dtype=np.float64) / sizes[:, None]

    host = np.repeat(np.arange(len(host_mass)), rng.poisson(satellites(least)))
    seen, missed = host[host < len(sizes)], host[host >= len(sizes)]
    orbiting = starts[seen] + rng.integers(sizes[seen])
    # No satellite outweighs half of its host.
    share = rng.uniform((2 * least / host_mass[host]) ** SATELLITE_SLOPE, 1)
    satellite_mass = least * share ** (-1 / SATELLITE_SLOPE)

    # The first to arrive in a race at these rates are a weighted sample, drawn without replacement.
    arrival = rng.exponential(size=len(positions) - bound) * (1 + physics.void_density / density[bound:])
    free = bound + np.argsort(arrival)[: round(unresolved(least))]
    free_mass = _mass_at((len(sizes) + 0.5 + np.arange(len(free))) / volume, resolved)

    mass = np.concatenate([halo_mass, free_mass, satellite_mass])
    group = np.concatenate([np.arange(len(sizes) + len(free)), host])
    offsets, motions = rng.standard_normal((2, len(missed), 3))
    offsets *= SATELLITE_SPREAD * halo_radius(host_mass[missed, None], frame.omega_m)
    around = ((positions[free[missed - len(sizes)]] + offsets) % frame.box).astype(np.float32) % frame.box
    position = np.concatenate([positions[np.concatenate([starts, free, orbiting])], around])
    orbital = [velocities[orbiting] - bulk[seen], motions * velocity_dispersion(host_mass[missed, None])]
    velocity = np.concatenate([bulk, velocities[free]])
    velocity = np.concatenate([velocity, velocity[host] + physics.velocity_bias * np.concatenate(orbital)])

    central = np.arange(len(mass)) < len(sizes) + len(free)
    proxy = abundance.typical_stellar_mass(mass) + rng.normal(0, physics.mass_scatter, len(mass))
    stellar_mass = abundance.stellar_mass_at(density_above(proxy, volume))
    fainter = rng.normal(0, physics.light_scatter / USUAL_LIGHT_SCATTER, len(mass))
    proxy = abundance.magnitude_with(stellar_mass, central, fainter)
    magnitude = abundance.magnitude_at(density_above(-proxy, volume))

    order = np.argsort(group, kind="stable")
    return Subhaloes(
        frame,
        position=position[order],
        velocity=velocity[order],
        mass=np.maximum(mass, stellar_mass)[order],
        stellar_mass=stellar_mass[order],
        magnitude=magnitude[order],
        central=central[order],
        genuine=np.ones(len(mass), bool),
    )


def _mass_at(density: np.ndarray, most: float) -> np.ndarray:
    """Return the mass above which haloes have this number density, up to `most`."""
    mass = HALO_MASS * (density / HALO_DENSITY) ** (-1 / HALO_SLOPE)
    return np.minimum(mass / (1 + np.maximum(mass - LARGEST_CORRECTED, 0) / STEEPENING), most)
