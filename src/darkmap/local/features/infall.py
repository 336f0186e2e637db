"""The infall towards each group and towards the observer, from the velocities of neighbours that have a distance."""

import numpy as np
from scipy.spatial import KDTree

from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.tuning import InfallTuning, Tuning


def infall_speeds(grouped: GroupedGalaxies, tuning: InfallTuning) -> np.ndarray:
    """Return each group's A in km/s, where the neighbours fall towards it at A / sqrt(r) and share one bulk motion."""
    position, motions = grouped.position, grouped.motions
    speeds = np.zeros(len(position))
    heavy = np.flatnonzero(np.bincount(grouped.group, grouped.halo_mass) > tuning.least_mass)
    if not motions:
        return speeds
    pairs = KDTree(position[heavy]).sparse_distance_matrix(
        KDTree(position[motions.rows]), tuning.radii[1], output_type="ndarray"
    )
    pairs = pairs[pairs["v"] > tuning.radii[0]]
    centre, neighbour = heavy[pairs["i"]], motions.rows[pairs["j"]]
    along = np.einsum("ij,ij->i", position[centre] - position[neighbour], grouped.groups.direction[neighbour])
    pattern, speed, weight = (
        along / pairs["v"] ** 1.5,
        motions.speed[pairs["j"]],
        1 / motions.variance[pairs["j"]],
    )

    def total(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(centre, weight * values, len(position))

    pattern -= total(pattern)[centre] / total(1.0)[centre]
    return speeds + total(pattern * speed) / (total(pattern**2) + tuning.speed**-2)


def local_flow(grouped: GroupedGalaxies, radius: np.ndarray, tuning: Tuning) -> np.ndarray:
    """Return the mean peculiar velocity at these distances from the observer, which weighs the matter within them."""
    motions, local = grouped.motions, tuning.infall
    assert motions
    distance = grouped.distance[motions.rows]
    near = (distance > local.radii[0]) & (distance < local.radii[1])
    precision = 1 / (motions.variance[near] - tuning.distances.thermal_scatter**2 + local.local_scatter**2)
    nodes = np.linspace(0, 2 * local.radii[1], 64)
    weights = precision * np.exp(-0.5 * ((nodes[:, None] - distance[near]) / local.local_width) ** 2)
    return np.interp(radius, nodes, weights @ motions.speed[near] / (weights.sum(axis=1) + local.speed**-2))
