"""The default network: a residual U-Net that does no convolution at full resolution."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from darkmap.fields.cubes import voxel_positions
from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution
from darkmap.learn.tensors import Tensor, filter_axes, unfold

Shapes = Mapping[str, tuple[int, ...]]

SHORTCUT = "shortcut"  # the layer that shows the sampler each galaxy's voxel
TYPICAL = (-0.7, -0.2)  # where the mean of log10(density), and log10 of the mean density, start
SPREAD = (-0.9, 0)  # where that output starts
# The half-width and the middle of each one's range, and its start. A smoothed density is known within 0.55 dex.
COARSE_SPREAD, COARSE_START = ((3, -1.2), (3, -1.2), (1.9, -2.5), (0.6, 0)), (0, 0, 0.5, 0)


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
        return (shape[0], *(shape[1] and 2 * shape[1],) * 3, shape[-1] // 8)


@keras.saving.register_keras_serializable("darkmap")
class Blur(keras.layers.Layer):
    """Put the channels first, and filter each axis by (1, 2, 1) / 4, which removes a checkerboard exactly."""

    def call(self, cube: Tensor) -> Tensor:
        cells, channels = cube.shape[1], cube.shape[-1]
        cube = ops.transpose(ops.reshape(cube, (-1, cells**3, channels)), (0, 2, 1))
        return filter_axes(ops.reshape(cube, (-1, channels, cells, cells, cells)), binomial(cells))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], shape[-1], *shape[1:-1])


def binomial(cells: int) -> np.ndarray:
    """Return the matrix of the filter (1, 2, 1) / 4."""
    weights = 2 * np.eye(cells) + np.eye(cells, k=1) + np.eye(cells, k=-1)
    weights[[0, -1], [1, -2]] = 2
    return weights / 4


def refinement(cells: int) -> np.ndarray:
    """Return the matrix that smoothly doubles an axis, to so many cells."""
    return binomial(cells) @ np.eye(cells // 2).repeat(2, 0)


def _residual(cube: Any) -> Any:
    return cube + Convolution(cube.shape[-1], 3, gain=0.5)(ops.relu(cube))


def _refined(cube: Any, outputs: int, limit: float) -> Any:
    """Return smooth fields at twice the resolution, with the channel first."""
    # Without a soft limit, a cluster richer than any in training would be extrapolated exponentially.
    cube = limit * ops.tanh(Convolution(8 * outputs, 1, gain=0.1)(cube) / limit)
    return Blur(dtype="float32")(Unfold()(cube))


def build_trunk(shapes: Shapes, *, width: int, depth: int, limit: float, context: int = 0) -> keras.Model:
    """Return the network of the means. Its output `mean` has the shape (batch, 2, n, n, n).

    With so many channels of `context` for a sampler, it also gives the mean `flow`, and what `Moments` needs. `spread`
    is the density's log error and a shift of its centre. `coarse_spread` is the flow's log error along and across the
    sight line, and then the same two as for the density, for the smoothed density.
    """
    inputs = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    cube, skips = inputs["galaxies"], []
    for level in range(depth):
        cube = Convolution(width * min(2**level, 4), 2, 2, gain=1.5)(cube)
        for name in ("smooth", "parent"):
            if not level and name in inputs:
                cube += Convolution(width, 1)(inputs[name])
        cube = SightLines()(cube) if level < 2 else cube
        cube = _residual(cube) if level else cube
        skips.append(cube)
    for skip in skips[-2::-1]:
        cube = _residual(skip + Unfold()(Convolution(8 * skip.shape[-1], 1, gain=1.0)(ops.relu(cube))))
    features = ops.relu(cube)
    outputs = {"mean": _refined(features, 2, limit) + np.array(TYPICAL, np.float32).reshape(2, 1, 1, 1)}
    if context:
        correction = Convolution(3, 1, gain=0.01, dtype="float32")(cube)
        outputs["flow"] = inputs["parent" if "parent" in inputs else "smooth"][..., :3] + correction
        # Features are far larger in clusters than elsewhere, and errors that were linear in them would be too.
        compressed = ops.relu(Convolution(width, 1)(ops.arcsinh(cube)))
        outputs["spread"] = _refined(compressed, 2, 2.5) + np.array(SPREAD, np.float32).reshape(2, 1, 1, 1)
        errors = Convolution(4, 1, gain=0.01, dtype="float32")(compressed)
        limits, middles = np.array(COARSE_SPREAD, np.float32).T
        outputs["coarse_spread"] = (
            ops.tanh(errors / limits + np.array(COARSE_START, np.float32)) * limits + middles
        )
        outputs["context"] = Convolution(context, 1)(features) + Convolution(
            context, 2, 2, gain=0.3, name=SHORTCUT
        )(inputs["galaxies"])
    return keras.Model(inputs, outputs, name="trunk")
