"""Running a network on catalogues: the means, and samples of the posterior."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.devices import gpus, on_tensorflow_cpu
from darkmap.learn.learner import stacked
from darkmap.local.features.channels import Channels
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.network.architectures import decode, trunk_of
from darkmap.local.network.inflation import Inflation
from darkmap.local.network.noise import draw_noise
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.tuning import Sampling
from darkmap.threads import prefetched


@dataclass(frozen=True)
class Prediction:
    """Means given one catalogue, as cubes indexed [x, y, z]."""

    log_density: np.ndarray
    density: np.ndarray
    flow: np.ndarray | None
    """In km/s relative to the observer, in voxels of twice the size, with the component last."""
    outputs: dict[str, np.ndarray]
    grouped: GroupedGalaxies | None


class Predictor:
    """A network with the channels that it reads."""

    def __init__(self, network: keras.Model, channels: Channels, sampling: Sampling) -> None:
        self.network = network
        self.sampling = sampling
        self.voxel = channels.side / channels.method.cube.cells
        self.channels, self.method, self.trunk = channels, channels.method, trunk_of(network)
        self.generator = network.get_layer("generator") if self.method.network.posterior else None
        for part in (self.trunk, self.generator or self.trunk):
            part.jit_compile = not on_tensorflow_cpu()

    def __call__(self, catalogs: Iterable[ObservedGalaxies]) -> Iterator[Prediction]:
        """Yield the prediction for each catalogue, in order."""
        # On a CPU, larger batches only fall out of the cache.
        size = max(2 ** (23 if gpus() else 18) // self.method.cube.cells**3, 1)
        source = iter(catalogs)

        def encode(
            group: Sequence[ObservedGalaxies],
        ) -> tuple[dict[str, np.ndarray], list[GroupedGalaxies | None]]:
            encoded = [self.channels(seen) for seen in group]
            # A fixed shape spares a second compilation, and keeps each result independent of its batch.
            padded = [encoded[min(index, len(group) - 1)].arrays for index in range(size)]
            return stacked(padded), [one.grouped for one in encoded]

        for inputs, groupings in prefetched(encode, iter(lambda: list(islice(source, size)), [])):
            batch = self.trunk.predict_on_batch(inputs)
            for index, grouped in enumerate(groupings):
                outputs = {name: values[index] for name, values in batch.items()}
                flow = self._speeds(outputs["flow"]) if "flow" in outputs else None
                yield Prediction(*decode(self.method, outputs["mean"]), flow, outputs, grouped)

    def samples(
        self, prediction: Prediction, generators: Iterable[np.random.Generator]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield a sample of the density and the flow for each random generator."""
        drawn = self.uncorrected(prediction, generators)
        densities, flows = zip(*islice(drawn, self.sampling.reference_samples))
        correction = Inflation(np.stack(densities), prediction.density, self.voxel, self.sampling)
        return chain(zip(correction.first, flows), ((correction(density), flow) for density, flow in drawn))

    def uncorrected(
        self, prediction: Prediction, generators: Iterable[np.random.Generator]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the generator's own samples."""
        grouped = prediction.grouped
        assert self.generator and grouped
        shared = {name: ops.convert_to_tensor(values[None]) for name, values in prediction.outputs.items()}
        cells, side = self.method.cube.cells, self.channels.side
        draw = partial(
            draw_noise, grouped, cells, side, self.channels.tuning.noise, spread=self.sampling.noise_gain
        )
        for noise in prefetched(draw, generators):
            drawn = self.generator.predict_on_batch(
                shared | {name: values[None] for name, values in noise.items()}
            )
            yield drawn["density"][0], self._speeds(drawn["flow"][0])

    def _speeds(self, output: np.ndarray) -> np.ndarray:
        return output * np.float32(self.method.inputs.velocity_unit)
