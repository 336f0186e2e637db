"""The mass of a group, measured around its own place in each sample."""

from collections.abc import Iterable

import numpy as np

from darkmap.fields.cubes import gather, sphere_weights

DEVIATES = np.linspace(-3, 3, 25)  # of the distance's error, at which a group is looked for
CORE = 0.4 * np.vstack(
    [np.zeros(3), np.eye(3), -np.eye(3)]
)  # Mpc/h; the density is averaged over these offsets
LEAST_ERROR = 0.15  # Mpc/h


def sight_points(position: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Return the places along each group's sight line where it may lie, with the shape (groups, places, 3)."""
    distance = np.maximum(np.linalg.norm(position, axis=1), 1e-6)
    along = np.maximum(distance[:, None] + np.maximum(error, LEAST_ERROR)[:, None] * DEVIATES, 0)
    return (along / distance[:, None])[..., None] * position[:, None]


def around_groups(
    cubes: Iterable[np.ndarray], side: float, position: np.ndarray, error: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each cube's mean density in a sphere about each group, and the centres of those spheres.

    A group lies where the density times the likelihood of its distance is greatest, among the places at which the
    sphere fits in the cube.
    """
    points = sight_points(position, error)
    prior = np.exp(-(DEVIATES**2) / 2) * (np.abs(points).max(axis=-1) + radius <= side / 2)
    cores, groups = (points[:, :, None] + CORE).reshape(-1, 3), np.arange(len(points))
    means, centres = [], []
    for cube in cubes:
        density = gather(cube[..., None], side, cores).reshape(*prior.shape, len(CORE)).sum(axis=-1)
        centres.append(points[groups, np.argmax((density + 1e-6) * prior, axis=1)])
        means.append(sphere_weights(len(cube), side, centres[-1], radius) @ cube.ravel())
    return np.array(means), np.array(centres)
