"""The lognormal generator's layers, and its samples."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice

import numpy as np

from darkmap.fields.logarithms import LN10
from darkmap.learn.backend import keras, ops
from darkmap.learn.tensors import Tensor, filter_axes, fold
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.network.compact import refinement
from darkmap.local.network.format_1.card import Lognormal
from darkmap.local.network.format_1.inflation import Inflation
from darkmap.local.network.format_1.noise import draw_noise
from darkmap.threads import prefetched

DENSEST_FIELD = 1000.0  # denser places are haloes, whose mass is in proportion to their galaxies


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
        refine = refinement(cells)
        roughness = filter_axes(1.5 * ops.sigmoid(ops.squeeze(roughness, 1) - 1), refine)
        gains = filter_axes(ops.exp(2 * ops.tanh(gains / 2 - 0.5)), refine)
        # Cloud-in-cell assignment correlates the shot noise of neighbouring voxels.
        grain = filter_axes(grain, np.eye(cells) + 0.2 * (np.eye(cells, k=1) + np.eye(cells, k=-1)))
        field = ops.exp(LN10 * (mean_log + ops.squeeze(shift, 1)) + roughness * grain)
        return field / (1 + field / DENSEST_FIELD) + ops.sum(gains * haloes, axis=1)

    def compute_output_shape(self, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
        return shapes[0]


def lognormal_samples(
    generator: keras.Model,
    outputs: Mapping[str, np.ndarray],
    grouped: GroupedGalaxies,
    mean: np.ndarray,
    side: float,
    numbers: Lognormal,
    streams: Iterable[np.random.Generator],
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Return a density and a flow for each random stream, given the trunk's `outputs` and its `mean` density."""
    shared = {name: ops.convert_to_tensor(values[None]) for name, values in outputs.items()}
    draw = partial(draw_noise, grouped, len(mean), side, numbers.noise, spread=numbers.noise_gain)
    batches = (
        generator.predict_on_batch(shared | {name: values[None] for name, values in noise.items()})
        for noise in prefetched(draw, streams)
    )
    drawn = ((batch["density"][0], batch["flow"][0]) for batch in batches)
    densities, flows = zip(*islice(drawn, numbers.reference_samples))
    correction = Inflation(np.stack(densities), mean, side / len(mean), numbers)
    return chain(zip(correction.first, flows), ((correction(density), flow) for density, flow in drawn))
