"""Fields that are known in nested cubes around one observer, at points and along sight lines."""

from collections.abc import Sequence

import numpy as np

from darkmap.fields.cubes import gather, inward_weight, smooth

Cubes = Sequence[tuple[float, np.ndarray]]  # the side and the values of each level, from the largest

# Cloud-in-cell assignment and linear interpolation together smooth by this variance, in voxels squared.
VOXEL_VARIANCE = 1 / 3
MARGIN = 2.5  # smoothing scales from a cube's faces, within which its smoothing lacks the matter outside
RAY_SPACING, FEWEST_RAYS = np.radians(0.9), 8  # half the angle of a voxel at the faces of a cube of 64


def blended(cubes: Cubes, points: np.ndarray) -> np.ndarray:
    """Interpolate the finest cube that holds each point. Towards its faces it gives way to the one around it.

    The cubes have their channels last.
    """
    values = np.zeros((len(points), cubes[0][1].shape[-1]), np.float32)
    left, reach = np.ones(len(points), np.float32), np.abs(points).max(axis=1)
    for depth, (side, cube) in reversed(list(enumerate(cubes))):
        around_side, around = cubes[depth - 1]
        weight = (
            left * inward_weight(reach, side, around_side / len(around)).astype(np.float32) if depth else left
        )
        rows = np.flatnonzero(weight)
        values[rows] += weight[rows, None] * gather(cube, side, points[rows])
        left = left - weight
    return values


def least_scale(side: float, cells: int) -> float:
    """Return the smallest Gaussian smoothing that a cube resolves."""
    return float(np.sqrt(VOXEL_VARIANCE) * side / cells)


def smoothed_at(cubes: Cubes, points: np.ndarray, scale: float) -> np.ndarray:
    """Return a scalar field smoothed by a Gaussian of this deviation, or NaN where no cube resolves that."""
    values, reach = np.full(len(points), np.nan, np.float32), np.abs(points).max(axis=1)
    resolving = [(side, cube) for side, cube in cubes if scale > least_scale(side, len(cube))]
    limits = [side / 2 - MARGIN * scale * bool(depth) for depth, (side, _) in enumerate(resolving)]
    holding = np.sum([reach <= limit for limit in limits], axis=0)
    for depth, (side, cube) in enumerate(resolving, 1):
        if len(rows := np.flatnonzero(holding == depth)):
            smoothed = smooth(cube, np.sqrt((scale * len(cube) / side) ** 2 - VOXEL_VARIANCE))
            values[rows] = gather(smoothed[..., None], side, points[rows])[:, 0]
    return values


def cone_rays(directions: np.ndarray, angle: float) -> np.ndarray:
    """Return unit vectors that evenly fill a cone about each direction, with the shape (N, rays, 3)."""
    count = max(int(2 * np.pi * (1 - np.cos(angle)) / RAY_SPACING**2), FEWEST_RAYS)
    cosine = 1 - (np.arange(count) + 0.5) / count * (1 - np.cos(angle))
    turn, sine = np.arange(count) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - cosine**2)
    across = np.cross(directions, np.eye(3)[np.abs(directions).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    frames = np.stack([across, np.cross(directions, across), directions], axis=1)
    return np.asarray(np.stack([sine * np.cos(turn), sine * np.sin(turn), cosine], axis=1) @ frames)


def ray_integrals(cubes: Cubes, rays: np.ndarray, nearest: float) -> np.ndarray:
    """Return each channel's integral along unit vectors, from `nearest` to the sphere that the largest cube holds."""
    totals = np.zeros((len(rays), cubes[0][1].shape[-1]))
    for side, cube in cubes[::-1]:
        steps = int(np.ceil((side / 2 - nearest) * 2 * len(cube) / side))
        step = (side / 2 - nearest) / steps
        points = (nearest + (np.arange(steps) + 0.5) * step)[:, None, None] * rays
        totals += step * gather(cube, side, points.reshape(-1, 3)).reshape(steps, len(rays), -1).sum(axis=0)
        nearest = side / 2
    return totals
