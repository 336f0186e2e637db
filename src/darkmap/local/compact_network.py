"""The default network: a residual U-Net that does no convolution at full resolution."""

from typing import Any

import numpy as np

from darkmap.fields.cubes import voxel_positions
from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution, Tensor, unfold

OUTPUTS = 2  # the mean of log10(density), and log10 of the mean density
TYPICAL = (-0.7, -0.2)  # where the outputs start


@keras.saving.register_keras_serializable("darkmap")
class SightLines(keras.layers.Layer):
    """Add a learned function of the direction and distance from the observer, which convolutions cannot see."""

    def build(self, shape: tuple[int, ...]) -> None:
        position = voxel_positions(shape[1], 2.0)
        radius = np.linalg.norm(position, axis=-1, keepdims=True)
        direction = position / radius
        features = [
            direction,
            direction**2,
            direction * np.roll(direction, 1, -1),
            radius,
            np.exp(-4 * radius),
        ]
        self.features = np.concatenate(features, axis=-1, dtype=np.float32)
        initializer = keras.initializers.RandomNormal(stddev=0.05)
        self.kernel = self.add_weight((self.features.shape[-1], shape[-1]), initializer, name="kernel")

    def call(self, cube: Tensor) -> Tensor:
        return cube + ops.matmul(ops.cast(self.features, cube.dtype), self.kernel)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape


@keras.saving.register_keras_serializable("darkmap")
class Unfold(keras.layers.Layer):
    """Double the side, and keep an eighth of the channels."""

    def call(self, cube: Tensor) -> Tensor:
        return unfold(cube)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], *(2 * shape[1],) * 3, shape[-1] // 8)


@keras.saving.register_keras_serializable("darkmap")
class Blur(keras.layers.Layer):
    """Put the channels first, and filter each axis by (1, 2, 1) / 4, which removes a checkerboard exactly."""

    def call(self, cube: Tensor) -> Tensor:
        cells, channels = cube.shape[1], cube.shape[-1]
        weights = 2 * np.eye(cells) + np.eye(cells, k=1) + np.eye(cells, k=-1)
        weights[[1, -2], [0, -1]] = 2
        cube = ops.transpose(ops.reshape(cube, (-1, cells**3, channels)), (0, 2, 1))
        weights = ops.cast(weights.astype(np.float32) / 4, cube.dtype)
        cube = ops.matmul(ops.reshape(cube, (-1, cells)), weights)
        cube = ops.matmul(ops.transpose(weights), ops.reshape(cube, (-1, cells, cells)))
        cube = ops.matmul(ops.transpose(weights), ops.reshape(cube, (-1, cells, cells**2)))
        return ops.reshape(cube, (-1, channels, cells, cells, cells)) + np.reshape(
            np.array(TYPICAL, np.float32), (-1, 1, 1, 1)
        )

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], shape[-1], *shape[1:-1])


def build_compact_network(cells: int, channels: int, *, width: int, depth: int, limit: float) -> keras.Model:
    """Return the network, whose output has shape (batch, 2, n, n, n)."""

    def residual(cube: Any) -> Any:
        return cube + Convolution(cube.shape[-1], 3, gain=0.5)(ops.relu(cube))

    inputs = keras.Input((cells, cells, cells, channels))
    cube, skips = inputs, []
    for level in range(depth):
        cube = Convolution(width * min(2**level, 4), 2, 2, gain=1.5)(cube)
        cube = SightLines()(cube) if level < 2 else cube
        cube = residual(cube) if level else cube
        skips.append(cube)
    for skip in skips[-2::-1]:
        cube = residual(skip + Unfold()(Convolution(8 * skip.shape[-1], 1, gain=1.0)(ops.relu(cube))))
    # Without a soft limit, a cluster richer than any in training would be extrapolated exponentially.
    cube = Convolution(8 * OUTPUTS, 1, gain=0.1)(ops.relu(cube))
    cube = Unfold()(limit * ops.tanh(cube / limit))
    return keras.Model(inputs, Blur(dtype="float32")(cube), name="compact")
