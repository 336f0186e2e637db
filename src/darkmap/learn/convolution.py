"""3D convolution, on tensors of shape (batch, n, n, n, channels)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.devices import on_tensorflow_cpu
from darkmap.learn.tensors import Tensor, fold, pad, pick, unfold
from darkmap.learn.winograd import TILE, winograd

SMALL_SIDE = 8  # up to which oneDNN spends more on reordering the weights than on using them
WIDE = 32  # channels, from which Winograd's transforms repay their cost


def convolve(cube: Tensor, kernel: Tensor, stride: int = 1) -> Tensor:
    """Convolve without padding, at a stride of 1 or, for an even side, 2. On a CPU the shapes choose the method."""
    size, _, _, inputs, outputs = kernel.shape
    count = (cube.shape[1] - size) // stride + 1
    if stride == size:
        return _product(fold(cube) if stride == 2 else cube, kernel)
    if not on_tensorflow_cpu():
        return ops.conv(cube, kernel, stride)
    if count <= SMALL_SIDE:
        return _product(pick(cube, stride * np.arange(count)[:, None] + np.arange(size)), kernel)
    if min(inputs, outputs) >= WIDE and count % TILE == 0 and size <= 3 * stride and cube.dtype == "float32":
        return winograd(cube, kernel, stride)
    return _direct(cube, kernel, stride)


def _product(patches: Tensor, kernel: Tensor) -> Tensor:
    rows = ops.matmul(
        ops.reshape(patches, (-1, patches.shape[-1])), ops.reshape(kernel, (patches.shape[-1], -1))
    )
    return ops.reshape(rows, (-1, *patches.shape[1:-1], kernel.shape[-1]))


def _direct(cube: Tensor, kernel: Tensor, stride: int) -> Tensor:
    """TensorFlow's gradient with respect to the cube is slow, so it is written as a forward convolution."""

    @ops.custom_gradient
    def linked(
        result: Tensor, cube: Tensor, kernel: Tensor
    ) -> tuple[Tensor, Callable[[Tensor], tuple[Tensor, ...]]]:
        return result, lambda upstream: (upstream, _cube_gradient(kernel, upstream, stride), None)

    result = ops.conv(ops.stop_gradient(cube), kernel, stride)
    return linked(result, ops.convert_to_tensor(cube), ops.stop_gradient(kernel))


def _cube_gradient(kernel: Tensor, upstream: Tensor, stride: int) -> Tensor:
    size, _, _, inputs, outputs = kernel.shape
    if stride == 2:  # which is a stride of 1 on folded arrays, once the kernel has an even size
        even = pad(ops.reshape(kernel, (1, size, size, size, inputs * outputs)), 0, size % 2)
        folded = ops.reshape(fold(even), (*(even.shape[1] // 2,) * 3, 8 * inputs, outputs))
        return unfold(_cube_gradient(folded, upstream, 1))
    mirrored = ops.transpose(ops.flip(kernel, (0, 1, 2)), (0, 1, 2, 4, 3))
    return ops.conv(pad(upstream, size - 1, size - 1), mirrored)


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
        return (shape[0], *(shape[1] and shape[1] // self.stride,) * 3, self.filters)
