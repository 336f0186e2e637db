"""The flow that best fits measured radial velocities: a Gaussian process, with tides and the observer's motion."""

import numba
import numpy as np
from scipy.linalg import cho_factor, cho_solve

from darkmap.fields.cubes import voxel_positions

NODES = 16  # a side. Data are averaged in cells of this size too, which bounds the cost
# The flow is a sum of gradients of potentials with the covariance (1 + r^2 / length^2)^-1/2.
NEAR_LENGTH, NEAR_SPEED = 6.0, 130.0  # Mpc/h, and km/s in each component
FAR_LENGTH, FAR_SPEED = 25.0, 220.0
OBSERVER_SPEED = 300.0


def fit_flow(position: np.ndarray, speed: np.ndarray, variance: np.ndarray, side: float) -> np.ndarray:
    """Return the posterior mean velocity in a cube of `NODES` voxels a side, with the component last.

    `speed` is the radial velocity relative to the observer that was measured at each position.
    """
    nodes = voxel_positions(NODES, side)
    if not len(position):
        return np.zeros(nodes.shape, np.float32)
    index = np.floor(position * (NODES / side)).astype(int) + 512
    cell = np.unique(index @ (1 << 20, 1 << 10, 1), return_inverse=True)[1]
    precision = np.bincount(cell, 1 / variance)
    direction = position / np.linalg.norm(position, axis=1, keepdims=True)
    columns = (*position.T, *direction.T, speed)
    means = np.array([np.bincount(cell, column / variance) / precision for column in columns], np.float32)
    covariance = _covariance(means)
    covariance[np.diag_indices_from(covariance)] += 1 / precision
    factor = cho_factor(covariance.T, lower=True, overwrite_a=True, check_finite=False)
    means[3:6] *= cho_solve(factor, means[6], check_finite=False)
    return _flow(nodes.reshape(-1, 3).astype(np.float32), means).reshape(nodes.shape)


@numba.njit(inline="always")
def _kernel(square: np.float32) -> tuple[np.float32, np.float32]:
    """Return a and b in <v_i v_j> = a delta_ij - b r_i r_j."""
    one = np.float32(1)
    near, far = (
        one / (one + square * np.float32(NEAR_LENGTH**-2)),
        one / (one + square * np.float32(FAR_LENGTH**-2)),
    )
    first, second = (
        np.float32(NEAR_SPEED**2) * near * np.sqrt(near),
        np.float32(FAR_SPEED**2) * far * np.sqrt(far),
    )
    slope = first * near * np.float32(3 / NEAR_LENGTH**2) + second * far * np.float32(3 / FAR_LENGTH**2)
    return first + second + np.float32(OBSERVER_SPEED**2), slope


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _covariance(data: np.ndarray) -> np.ndarray:
    """Return the upper triangle for the radial velocities, whose positions and directions are rows of `data`."""
    x, y, z, u, v, w = data[0], data[1], data[2], data[3], data[4], data[5]
    result = np.zeros((len(x), len(x)), np.float32)
    for p in range(len(x)):
        row, (px, py, pz, pu, pv, pw) = result[p], (x[p], y[p], z[p], u[p], v[p], w[p])
        for q in range(np.uint64(p), np.uint64(len(x))):
            dx, dy, dz = px - x[q], py - y[q], pz - z[q]
            a, b = _kernel(dx * dx + dy * dy + dz * dz)
            along = (dx * pu + dy * pv + dz * pw) * (dx * u[q] + dy * v[q] + dz * w[q])
            row[q] = a * (pu * u[q] + pv * v[q] + pw * w[q]) - b * along
    return result


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _flow(points: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Sum the kernel over the data, whose directions have been multiplied by their weights."""
    x, y, z, u, v, w = data[0], data[1], data[2], data[3], data[4], data[5]
    result = np.empty_like(points)
    for p in range(len(points)):
        px, py, pz = points[p, 0], points[p, 1], points[p, 2]
        vx = vy = vz = np.float32(0)
        for q in range(len(x)):
            dx, dy, dz = px - x[q], py - y[q], pz - z[q]
            a, b = _kernel(dx * dx + dy * dy + dz * dz)
            along = b * (dx * u[q] + dy * v[q] + dz * w[q])
            vx, vy, vz = vx + a * u[q] - along * dx, vy + a * v[q] - along * dy, vz + a * w[q] - along * dz
        result[p, 0], result[p, 1], result[p, 2] = vx, vy, vz
    return result
