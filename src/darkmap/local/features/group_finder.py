"""Groups of galaxies in redshift space. One finder serves mocks and real catalogues, so both have its mistakes."""

from typing import Any

import numba
import numpy as np

from darkmap.fields.gravity import HUBBLE
from darkmap.local.tuning import GroupTuning


def find_groups(
    direction: np.ndarray, velocity: np.ndarray, flux: np.ndarray, tuning: GroupTuning
) -> np.ndarray:
    """Return each galaxy's group, numbered from 0.

    `flux` is the luminosity, in 1e10 Lsun, that a galaxy would have at 1 Mpc/h. From the brightest down,
    each free galaxy gathers those within the radius and velocity range that the gathered light implies.
    The range narrows away from the centre, and a group may take members from a lighter one.
    """
    order = np.argsort(direction[:, 2], kind="stable")
    direction, velocity, flux = (column[order].astype(float) for column in (direction, velocity, flux))
    seeds = np.argsort(-flux * np.maximum(velocity / HUBBLE, tuning.nearest) ** 2, kind="stable")
    labels = np.empty(len(order), int)
    owners = _grow(direction, velocity, flux, seeds, **dict(tuning))
    labels[order] = np.unique(owners, return_inverse=True)[1]
    return labels


@numba.njit(cache=True, nogil=True)
def group_mass(light: Any, least_ratio: float, ratio_slope: float, most_ratio: float) -> Any:
    """Return the mass in 1e12 Msun/h of groups with this B luminosity in 1e10 Lsun."""
    return light * np.minimum(least_ratio * np.maximum(light, 1.0) ** ratio_slope, most_ratio)


@numba.njit(cache=True, nogil=True)
def _grow(
    direction: np.ndarray,
    velocity: np.ndarray,
    flux: np.ndarray,
    seeds: np.ndarray,
    least_ratio: float,
    ratio_slope: float,
    most_ratio: float,
    radius: float,
    radius_slope: float,
    dispersion: float,
    window: float,
    nearest: float,
    rounds: int,
) -> np.ndarray:
    height = direction[:, 2].copy()
    owner, held = np.arange(len(seeds)), np.zeros(len(seeds))
    members = np.empty(len(seeds), np.int64)
    for seed in seeds:
        if held[seed]:
            continue
        members[0], count, mass = seed, 1, 0.0
        for _ in range(rounds):
            x = y = z = speed = total = weight = 0.0
            for p in members[:count]:
                share = np.sqrt(flux[p])  # so that one bright galaxy does not set a cluster's velocity
                x, y, z = x + share * direction[p, 0], y + share * direction[p, 1], z + share * height[p]
                speed, total, weight = speed + share * velocity[p], total + flux[p], weight + share
            norm, speed = np.sqrt(x * x + y * y + z * z), speed / weight
            x, y, z = x / norm, y / norm, z / norm
            distance = max(speed / HUBBLE, nearest)
            previous, mass = mass, group_mass(total * distance**2, least_ratio, ratio_slope, most_ratio)
            if mass == previous:
                break
            angle, spread = radius * mass**radius_slope / distance, window * dispersion * np.cbrt(mass)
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
