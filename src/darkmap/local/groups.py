"""Groups of galaxies in redshift space. One finder serves mocks and real catalogues, so both have its mistakes."""

from typing import Any

import numba
import numpy as np

from darkmap.fields.gravity import HUBBLE

# Mass in 1e12 Msun/h over B luminosity in 1e10 Lsun. From a luminosity of 1 it rises as a power, to a limit.
LEAST_RATIO, RATIO_SLOPE, MOST_RATIO = 0.5, 0.35, 2.0
# The projected radius in Mpc/h and the velocity dispersion in km/s at 1e12 Msun/h.
RADIUS, DISPERSION = 0.38, 75.0
RADIUS_SLOPE = 0.25  # below the virial 1/3, since a cluster's long window takes in more of the field
REACH_IN_DISPERSIONS = 3.3
NEAREST_GROUP = 3.0  # Mpc/h; nearer in, a redshift says too little about sizes and luminosities
ROUNDS = 12


def find_groups(direction: np.ndarray, velocity: np.ndarray, flux: np.ndarray) -> np.ndarray:
    """Return each galaxy's group, numbered from 0.

    `flux` is the luminosity, in 1e10 Lsun, that a galaxy would have at 1 Mpc/h. From the brightest down,
    each free galaxy gathers those within the radius and velocity range that the gathered light implies.
    The range narrows away from the centre, and a group may take members from a lighter one.
    """
    order = np.argsort(direction[:, 2], kind="stable")
    direction, velocity, flux = (column[order].astype(float) for column in (direction, velocity, flux))
    seeds = np.argsort(-flux * np.maximum(velocity / HUBBLE, NEAREST_GROUP) ** 2, kind="stable")
    labels = np.empty(len(order), int)
    labels[order] = np.unique(_grow(direction, velocity, flux, seeds), return_inverse=True)[1]
    return labels


@numba.njit(cache=True, nogil=True)
def group_mass(light: Any) -> Any:
    """Return the mass in 1e12 Msun/h of groups with this B luminosity in 1e10 Lsun."""
    return light * np.minimum(LEAST_RATIO * np.maximum(light, 1.0) ** RATIO_SLOPE, MOST_RATIO)


@numba.njit(cache=True, nogil=True)
def _grow(direction: np.ndarray, velocity: np.ndarray, flux: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    height = direction[:, 2].copy()
    owner, held = np.arange(len(seeds)), np.zeros(len(seeds))
    members = np.empty(len(seeds), np.int64)
    for seed in seeds:
        if held[seed]:
            continue
        members[0], count, mass = seed, 1, 0.0
        for _ in range(ROUNDS):
            x = y = z = speed = total = weight = 0.0
            for p in members[:count]:
                share = np.sqrt(flux[p])  # so that one bright galaxy does not set a cluster's velocity
                x, y, z = x + share * direction[p, 0], y + share * direction[p, 1], z + share * height[p]
                speed, total, weight = speed + share * velocity[p], total + flux[p], weight + share
            norm, speed = np.sqrt(x * x + y * y + z * z), speed / weight
            x, y, z = x / norm, y / norm, z / norm
            distance = max(speed / HUBBLE, NEAREST_GROUP)
            previous, mass = mass, group_mass(total * distance**2)
            if mass == previous:
                break
            angle, spread = (
                RADIUS * mass**RADIUS_SLOPE / distance,
                REACH_IN_DISPERSIONS * DISPERSION * np.cbrt(mass),
            )
            count = 1
            for p in range(np.searchsorted(height, z - angle), np.searchsorted(height, z + angle)):
                apart = (direction[p, 0] - x) ** 2 + (direction[p, 1] - y) ** 2 + (height[p] - z) ** 2
                if (
                    np.sqrt(apart) / angle + ((velocity[p] - speed) / spread) ** 2 < 1
                    and held[p] < mass
                    and p != seed
                ):
                    members[count] = p
                    count += 1
        for p in members[:count]:
            owner[p], held[p] = seed, mass
    return owner
