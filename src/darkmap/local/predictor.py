"""Running a network on catalogues: the means, and samples of the posterior."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.devices import gpus, on_tensorflow_cpu
from darkmap.learn.learner import stacked
from darkmap.local.channels import Channels
from darkmap.local.networks import decode, trunk_of
from darkmap.local.noise import draw_noise
from darkmap.local.placement import Placed
from darkmap.local.settings import FEWEST_SAMPLES
from darkmap.local.sightings import Sightings
from darkmap.local.widening import Correction
from darkmap.threads import prefetched

SPREAD = 1.04  # of the noise. As trained, the samples are slightly too narrow


@dataclass(frozen=True)
class Prediction:
    """Means given one catalogue, as cubes indexed [x, y, z]."""

    log_density: np.ndarray
    density: np.ndarray
    flow: np.ndarray | None
    """In km/s relative to the observer, in voxels of twice the size, with the component last."""
    outputs: dict[str, np.ndarray]
    placed: Placed | None


class Predictor:
    """A network with the channels that it reads."""

    def __init__(self, network: keras.Model, channels: Channels, widening: float = 0.0) -> None:
        self.widening, self.voxel = widening, channels.side / channels.method.cube.cells
        self.channels, self.method, self.trunk = channels, channels.method, trunk_of(network)
        self.generator = network.get_layer("generator") if self.method.network.posterior else None
        for part in (self.trunk, self.generator or self.trunk):
            part.jit_compile = not on_tensorflow_cpu()

    def __call__(self, catalogs: Iterable[Sightings]) -> Iterator[Prediction]:
        """Yield the prediction for each catalogue, in order."""
        # On a CPU, larger batches only fall out of the cache.
        size = max(2 ** (23 if gpus() else 18) // self.method.cube.cells**3, 1)
        source = iter(catalogs)

        def encode(group: Sequence[Sightings]) -> tuple[dict[str, np.ndarray], list[Placed | None]]:
            encoded = [self.channels(seen) for seen in group]
            # A fixed shape spares a second compilation, and keeps each result independent of its batch.
            padded = [encoded[min(index, len(group) - 1)].arrays for index in range(size)]
            return stacked(padded), [one.placed for one in encoded]

        for inputs, placements in prefetched(encode, iter(lambda: list(islice(source, size)), [])):
            batch = self.trunk.predict_on_batch(inputs)
            for index, placed in enumerate(placements):
                outputs = {name: values[index] for name, values in batch.items()}
                flow = self._speeds(outputs["flow"]) if "flow" in outputs else None
                yield Prediction(*decode(self.method, outputs["mean"]), flow, outputs, placed)

    def samples(
        self, prediction: Prediction, generators: Iterable[np.random.Generator]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield a sample of the density and the flow for each of at least `FEWEST_SAMPLES` random generators."""
        drawn = self.uncorrected(prediction, generators)
        densities, flows = zip(*islice(drawn, FEWEST_SAMPLES))
        correction = Correction(np.stack(densities), prediction.density, self.voxel, self.widening)
        return chain(zip(correction.first, flows), ((correction(density), flow) for density, flow in drawn))

    def uncorrected(
        self, prediction: Prediction, generators: Iterable[np.random.Generator]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the generator's own samples."""
        placed = prediction.placed
        assert self.generator and placed
        shared = {name: ops.convert_to_tensor(values[None]) for name, values in prediction.outputs.items()}
        cells, side = self.method.cube.cells, self.channels.side
        for noise in prefetched(lambda rng: draw_noise(placed, cells, side, rng, SPREAD), generators):
            drawn = self.generator.predict_on_batch(
                shared | {name: values[None] for name, values in noise.items()}
            )
            yield drawn["density"][0], self._speeds(drawn["flow"][0])

    def _speeds(self, output: np.ndarray) -> np.ndarray:
        return output * np.float32(self.method.inputs.velocity_unit)
