"""Padding and changes of resolution, on tensors of shape (batch, n, n, n, channels)."""

from typing import Any

import numpy as np

from darkmap.learn.backend import ops
from darkmap.learn.devices import on_tensorflow_cpu

Tensor = Any


def pad(cube: Tensor, before: int, after: int, mode: Any = "constant") -> Tensor:
    """Pad the three spatial axes."""
    if mode != "constant" and on_tensorflow_cpu():  # whose MirrorPad copies one number at a time
        return pick(cube, np.pad(np.arange(cube.shape[1]), (before, after), mode)[:, None])
    return ops.pad(cube, [(0, 0), *[(before, after)] * 3, (0, 0)], mode) if before or after else cube


def pick(cube: Tensor, windows: np.ndarray) -> Tensor:
    """Return the voxels that `windows`, of shape (n, size), names along each axis, as size^3 times the channels."""
    (count, size), side, channels = windows.shape, cube.shape[1], cube.shape[-1]
    x, y, z = (
        ops.reshape(windows.astype(np.int32), shape)
        for shape in ((count, 1, 1, size, 1, 1), (count, 1, 1, size, 1), (count, 1, 1, size))
    )
    picked = ops.take(
        ops.reshape(cube, (-1, side**3, channels)), ops.ravel((x * side + y) * side + z), axis=1
    )
    return ops.reshape(picked, (-1, count, count, count, size**3 * channels))


def fold(cube: Tensor) -> Tensor:
    """Move each block of 2^3 voxels into the channels, in the order (x, y, z, channel)."""
    half, channels = cube.shape[1] // 2, cube.shape[-1]
    blocks = ops.reshape(cube, (-1, 2, half, 2, half, 2 * channels))
    return ops.reshape(ops.transpose(blocks, (0, 2, 4, 1, 3, 5)), (-1, half, half, half, 8 * channels))


def unfold(cube: Tensor) -> Tensor:
    """Invert `fold`."""
    half, channels = cube.shape[1], cube.shape[-1] // 8
    blocks = ops.reshape(cube, (-1, half, half, 2, 2, 2 * channels))
    return ops.reshape(ops.transpose(blocks, (0, 3, 1, 4, 2, 5)), (-1, *(2 * half,) * 3, channels))


def filter_axes(cubes: Tensor, matrix: np.ndarray) -> Tensor:
    """Apply a matrix, of shape (outputs, inputs), along each of the last three axes."""
    (after, before), result = matrix.shape, cubes
    for inner in (before**2, before, 1):
        result = mixed(matrix, result, inner)
    return ops.reshape(result, (-1, *cubes.shape[1:-3], after, after, after))


def mixed(matrix: np.ndarray, tensor: Tensor, inner: int) -> Tensor:
    """Apply a matrix along the axis that has `inner` numbers after it. The result has three axes."""
    weights, length = ops.cast(matrix.astype(np.float32), tensor.dtype), matrix.shape[1]
    if inner == 1:
        return ops.expand_dims(ops.matmul(ops.reshape(tensor, (-1, length)), ops.transpose(weights)), -1)
    return ops.matmul(weights, ops.reshape(tensor, (-1, length, inner)))
