"""3D convolution and changes of resolution, on tensors of shape (batch, n, n, n, channels)."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.devices import on_tensorflow_cpu

Tensor = Any


def pad(cube: Tensor, before: int, after: int, mode: str = "constant") -> Tensor:
    """Pad the three spatial axes."""
    return ops.pad(cube, [(0, 0), *[(before, after)] * 3, (0, 0)], mode) if before or after else cube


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
    after, before = matrix.shape
    weights = ops.cast(matrix.astype(np.float32), cubes.dtype)
    result = ops.matmul(weights, ops.reshape(cubes, (-1, before, before**2)))
    result = ops.matmul(weights, ops.reshape(result, (-1, before, before)))
    result = ops.matmul(ops.reshape(result, (-1, before)), ops.transpose(weights))
    return ops.reshape(result, (-1, *cubes.shape[1:-3], after, after, after))


def convolve(cube: Tensor, kernel: Tensor, stride: int = 1) -> Tensor:
    """Convolve without padding, at a stride of 1 or, for an even side, 2.

    TensorFlow's CPU kernels for the gradients of a 3D convolution are 3 to 100 times slower than its
    forward kernel, so there the gradients are written as a forward convolution and matrix products.
    """
    if not on_tensorflow_cpu():
        return ops.conv(cube, kernel, stride)

    @ops.custom_gradient
    def with_gradient(
        cube: Tensor, kernel: Tensor
    ) -> tuple[Tensor, Callable[[Tensor], tuple[Tensor, Tensor]]]:
        gradients = _gradients if stride == 1 else _strided_gradients
        return ops.conv(cube, kernel, stride), lambda upstream: gradients(cube, kernel, upstream)

    # Reshaping reads a variable here, since a custom gradient must be given plain tensors.
    return with_gradient(ops.convert_to_tensor(cube), ops.reshape(kernel, kernel.shape))


def _gradients(cube: Tensor, kernel: Tensor, upstream: Tensor) -> tuple[Tensor, Tensor]:
    side, size = cube.shape[1], kernel.shape[0]
    # With both arrays flattened on the input's grid, each tap of the kernel is a shift by whole rows.
    rows = ops.reshape(cube, (-1, cube.shape[-1]))
    errors = ops.reshape(pad(upstream, 0, size - 1), (-1, kernel.shape[-1]))
    if size == 1:
        to_cube = ops.reshape(ops.matmul(errors, ops.transpose(kernel[0, 0, 0])), (-1, *cube.shape[1:]))
    else:
        mirrored = ops.transpose(ops.flip(kernel, (0, 1, 2)), (0, 1, 2, 4, 3))
        to_cube = ops.conv(pad(upstream, size - 1, size - 1), mirrored)
    shifts = [(i * side + j) * side + k for i, j, k in product(range(size), repeat=3)]
    errors = errors[: -shifts[-1] or None]
    taps = [ops.einsum("ri,ro->io", rows[shift : shift - shifts[-1] or None], errors) for shift in shifts]
    return to_cube, ops.reshape(ops.stack(taps), kernel.shape)


def _strided_gradients(cube: Tensor, kernel: Tensor, upstream: Tensor) -> tuple[Tensor, Tensor]:
    """Use that a stride of 2 is a stride of 1 on folded arrays, once the kernel has an even size."""
    size, _, _, inputs, outputs = kernel.shape
    even = pad(ops.reshape(kernel, (1, size, size, size, inputs * outputs)), 0, size % 2)
    half = even.shape[1] // 2
    folded = ops.reshape(fold(even), (half, half, half, 8 * inputs, outputs))
    to_cube, to_kernel = _gradients(fold(cube), folded, upstream)
    to_kernel = unfold(ops.reshape(to_kernel, (1, half, half, half, 8 * inputs * outputs)))
    return unfold(to_cube), ops.reshape(to_kernel[0, :size, :size, :size], kernel.shape)


@keras.saving.register_keras_serializable("darkmap")
class Convolution(keras.layers.Layer):
    """A biased 3D convolution that keeps the side, or halves it at a stride of 2."""

    def __init__(
        self,
        filters: int,
        size: int,
        stride: int = 1,
        padding: str = "constant",
        gain: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.filters, self.size, self.stride, self.padding, self.gain = filters, size, stride, padding, gain

    def build(self, shape: tuple[int, ...]) -> None:
        # At a gain of 1 this is Glorot's initialiser, the default of Keras.
        initializer = keras.initializers.VarianceScaling(self.gain, "fan_avg", "uniform")
        self.kernel = self.add_weight(
            (*(self.size,) * 3, shape[-1], self.filters), initializer, name="kernel"
        )
        self.bias = self.add_weight((self.filters,), "zeros", name="bias")

    def call(self, cube: Tensor) -> Tensor:
        margin = (self.size - 1) // 2
        return convolve(pad(cube, margin, margin, self.padding), self.kernel, self.stride) + self.bias

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], *(shape[1] // self.stride,) * 3, self.filters)
