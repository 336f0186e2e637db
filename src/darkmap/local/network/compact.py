"""The default network: a residual U-Net that does no convolution at full resolution, and a generator of samples."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from darkmap.fields.cubes import voxel_positions
from darkmap.fields.logarithms import LN10
from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution
from darkmap.learn.tensors import Tensor, filter_axes, fold, unfold

Shapes = Mapping[str, tuple[int, ...]]

TYPICAL = (-0.7, -0.2)  # where the mean of log10(density), and log10 of the mean density, start
DRAWS = 2  # samples in a training step: the fewest from which a fair score can be had
DENSEST_FIELD = 1000.0  # denser places are haloes, whose mass is in proportion to their galaxies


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
        cube = ops.transpose(ops.reshape(cube, (-1, cells**3, channels)), (0, 2, 1))
        return filter_axes(ops.reshape(cube, (-1, channels, cells, cells, cells)), _binomial(cells))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], shape[-1], *shape[1:-1])


@keras.saving.register_keras_serializable("darkmap")
class Compressed(keras.layers.Layer):
    """Fold a density into eight channels of a logarithm."""

    def call(self, density: Tensor) -> Tensor:
        return fold(ops.log(1 + density / 4)[..., None])

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], *(shape[1] // 2,) * 3, 8)


@keras.saving.register_keras_serializable("darkmap")
class Compose(keras.layers.Layer):
    """Return a sample's density: a smooth lognormal field with grain, plus the drawn haloes times their gains."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        mean_log, shift, local, haloes, grain = inputs
        cells = grain.shape[1]
        local = ops.transpose(local, (0, 4, 1, 2, 3))
        # The gradient of a split is many times faster than that of an index.
        roughness, gains = ops.split(local, [1], axis=1)
        refine = _binomial(cells) @ np.eye(cells // 2).repeat(2, 0)
        roughness = filter_axes(1.5 * ops.sigmoid(ops.squeeze(roughness, 1) - 1), refine)
        gains = filter_axes(ops.exp(2 * ops.tanh(gains / 2 - 0.5)), refine)
        # Cloud-in-cell assignment correlates the shot noise of neighbouring voxels.
        grain = filter_axes(grain, np.eye(cells) + 0.2 * (np.eye(cells, k=1) + np.eye(cells, k=-1)))
        field = ops.exp(LN10 * (mean_log + ops.squeeze(shift, 1)) + roughness * grain)
        return field / (1 + field / DENSEST_FIELD) + ops.sum(gains * haloes, axis=1)

    def compute_output_shape(self, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
        return shapes[0]


def _binomial(cells: int) -> np.ndarray:
    weights = 2 * np.eye(cells) + np.eye(cells, k=1) + np.eye(cells, k=-1)
    weights[[0, -1], [1, -2]] = 2
    return weights / 4


def _inputs(shapes: Shapes) -> dict[str, Any]:
    return {name: keras.Input(shape, name=name) for name, shape in shapes.items()}


def _residual(cube: Any) -> Any:
    return cube + Convolution(cube.shape[-1], 3, gain=0.5)(ops.relu(cube))


def _refined(cube: Any, outputs: int, limit: float) -> Any:
    """Return smooth fields at twice the resolution, with the channel first."""
    # Without a soft limit, a cluster richer than any in training would be extrapolated exponentially.
    cube = limit * ops.tanh(Convolution(8 * outputs, 1, gain=0.1)(cube) / limit)
    return Blur(dtype="float32")(Unfold()(cube))


def _trunk(shapes: Shapes, noise: Shapes, width: int, depth: int, limit: float) -> keras.Model:
    inputs = _inputs(shapes)
    cube, skips = inputs["galaxies"], []
    for level in range(depth):
        cube = Convolution(width * min(2**level, 4), 2, 2, gain=1.5)(cube)
        if not level and "smooth" in inputs:
            cube += Convolution(width, 1)(inputs["smooth"])
        cube = SightLines()(cube) if level < 2 else cube
        cube = _residual(cube) if level else cube
        skips.append(cube)
    for skip in skips[-2::-1]:
        cube = _residual(skip + Unfold()(Convolution(8 * skip.shape[-1], 1, gain=1.0)(ops.relu(cube))))
    features = ops.relu(cube)
    outputs = {"mean": _refined(features, 2, limit) + np.array(TYPICAL, np.float32).reshape(2, 1, 1, 1)}
    if noise:
        correction = Convolution(3, 1, gain=0.01, dtype="float32")(cube)
        outputs["flow"] = inputs["smooth"][..., :3] + correction
        outputs["context"] = Convolution(width, 1)(features)
        outputs["gates"] = 1 + Convolution(noise["fields"][-1], 1, gain=0.1)(features)
    return keras.Model(inputs, outputs, name="trunk")


def _generator(shapes: Shapes, width: int, limit: float) -> keras.Model:
    inputs = _inputs(shapes)
    noise = ops.concatenate(
        [inputs["fields"] * inputs["gates"], Compressed()(ops.sum(inputs["haloes"], axis=1))], axis=-1
    )
    cube = inputs["context"] + Convolution(width, 1, gain=0.5)(noise)
    cube += Unfold()(Convolution(8 * width, 1, gain=0.5)(_residual(Convolution(width, 2, 2)(ops.relu(cube)))))
    cube = _residual(cube)
    motion, local = ops.split(
        Convolution(4 + shapes["haloes"][0], 1, gain=0.05, dtype="float32")(cube), [3], axis=-1
    )
    parts = [
        ops.stop_gradient(inputs["mean"][:, 0]),
        _refined(cube, 1, limit / 2),
        local,
        inputs["haloes"],
        inputs["grain"],
    ]
    outputs = {"density": Compose(dtype="float32")(parts), "flow": ops.stop_gradient(inputs["flow"]) + motion}
    return keras.Model(inputs, outputs, name="generator")


def build_compact_network(
    shapes: Shapes, noise: Shapes, *, width: int, depth: int, limit: float
) -> keras.Model:
    """Return the network as it is trained. Its output `mean` has the shape (batch, 2, n, n, n).

    Given the shapes of `noise`, its layer `trunk` runs once for a catalogue and its layer `generator` once for each
    sample. `flow` is then the mean velocity, and `samples` and `flow_samples` hold `DRAWS` samples.
    """
    trunk = _trunk(shapes, noise, width, depth, limit)
    if not noise:
        return trunk
    generator = _generator(
        {name: cube.shape[1:] for name, cube in trunk.output.items()} | dict(noise), width, limit
    )
    inputs, draws = _inputs(shapes), _inputs({name: (DRAWS, *shape) for name, shape in noise.items()})
    found = trunk(inputs)
    samples = [
        generator(found | {name: cube[:, draw] for name, cube in draws.items()}) for draw in range(DRAWS)
    ]
    outputs = {
        "mean": found["mean"],
        "flow": found["flow"],
        "samples": ops.stack([sample["density"] for sample in samples], axis=1),
        "flow_samples": ops.stack([sample["flow"] for sample in samples], axis=1),
    }
    return keras.Model(inputs | draws, outputs, name="compact")
