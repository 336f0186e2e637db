"""The flow that best fits measured radial velocities: a Gaussian process, with tides and the observer's motion."""

import numba
import numpy as np
from scipy.linalg.lapack import sposv

from darkmap.fields.cubes import voxel_positions
from darkmap.local.tuning import FlowTuning

Kernel = tuple[np.float32, ...]


def fit_flow(
    position: np.ndarray, speed: np.ndarray, variance: np.ndarray, side: float, prior: FlowTuning
) -> np.ndarray:
    """Return the posterior mean velocity in a cube of `prior.nodes` voxels a side, with the component last.

    `speed` is the radial velocity relative to the observer that was measured at each position.
    """
    return fit_flow_and_terms(position, speed, variance, np.empty((0, len(speed))), side, prior)[0]


def fit_flow_and_terms(
    position: np.ndarray,
    speed: np.ndarray,
    variance: np.ndarray,
    terms: np.ndarray,
    side: float,
    prior: FlowTuning,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `fit_flow`, and the factors of further `terms` of the speeds. Each factor's prior is a unit Gaussian."""
    nodes = voxel_positions(prior.nodes, side)
    if not len(position):
        return np.zeros(nodes.shape, np.float32), np.zeros(len(terms))
    index = np.floor(position * (prior.nodes / side)).astype(int) + 512
    cell = np.unique(index @ (1 << 20, 1 << 10, 1), return_inverse=True)[1]
    precision = np.bincount(cell, 1 / variance)
    direction = position / np.linalg.norm(position, axis=1, keepdims=True)
    columns = (*position.T, *direction.T, speed, *terms)
    means = np.array([np.bincount(cell, column / variance) / precision for column in columns], np.float32)
    scales = tuple(
        np.array([length**-2, rms**2, 3 / length**2], np.float32)
        for length, rms in zip(prior.lengths, prior.speeds)
    )
    kernel = (*scales[0], *scales[1], np.float32(prior.observer_speed**2))
    covariance = _covariance(means, kernel)
    if len(terms):
        covariance += means[7:].T @ means[7:]
    covariance[np.diag_indices_from(covariance)] += 1 / precision
    *_, weights, failed = sposv(
        covariance.T, means[6], lower=True, overwrite_a=True
    )  # cho_factor would copy it
    if failed:
        raise np.linalg.LinAlgError("The covariance of the radial velocities is not positive definite.")
    means[3:6] *= weights
    return _flow(nodes.reshape(-1, 3).astype(np.float32), means, kernel).reshape(nodes.shape), means[
        7:
    ] @ weights


@numba.njit(inline="always")
def _kernel(square: np.float32, kernel: Kernel) -> tuple[np.float32, np.float32]:
    """Return a and b in <v_i v_j> = a delta_ij - b r_i r_j."""
    near_decay, near_variance, near_slope, far_decay, far_variance, far_slope, observer_variance = kernel
    one = np.float32(1)
    near, far = one / (one + square * near_decay), one / (one + square * far_decay)
    first, second = near_variance * near * np.sqrt(near), far_variance * far * np.sqrt(far)
    return first + second + observer_variance, first * near * near_slope + second * far * far_slope


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _covariance(data: np.ndarray, kernel: Kernel) -> np.ndarray:
    """Return the upper triangle for the radial velocities, whose positions and directions are rows of `data`."""
    x, y, z, u, v, w = data[0], data[1], data[2], data[3], data[4], data[5]
    result = np.zeros((len(x), len(x)), np.float32)
    for p in range(len(x)):
        row, (px, py, pz, pu, pv, pw) = result[p], (x[p], y[p], z[p], u[p], v[p], w[p])
        for q in range(np.uint64(p), np.uint64(len(x))):
            dx, dy, dz = px - x[q], py - y[q], pz - z[q]
            a, b = _kernel(dx * dx + dy * dy + dz * dz, kernel)
            along = (dx * pu + dy * pv + dz * pw) * (dx * u[q] + dy * v[q] + dz * w[q])
            row[q] = a * (pu * u[q] + pv * v[q] + pw * w[q]) - b * along
    return result


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _flow(points: np.ndarray, data: np.ndarray, kernel: Kernel) -> np.ndarray:
    """Sum the kernel over the data, whose directions have been multiplied by their weights."""
    x, y, z, u, v, w = data[0], data[1], data[2], data[3], data[4], data[5]
    result = np.empty_like(points)
    for p in range(len(points)):
        px, py, pz = points[p, 0], points[p, 1], points[p, 2]
        vx = vy = vz = np.float32(0)
        for q in range(len(x)):
            dx, dy, dz = px - x[q], py - y[q], pz - z[q]
            a, b = _kernel(dx * dx + dy * dy + dz * dz, kernel)
            along = b * (dx * u[q] + dy * v[q] + dz * w[q])
            vx, vy, vz = vx + a * u[q] - along * dx, vy + a * v[q] - along * dy, vz + a * w[q] - along * dz
        result[p, 0], result[p, 1], result[p, 2] = vx, vy, vz
    return result
