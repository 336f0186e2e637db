"""Running a network on catalogues: the means, and samples of the posterior."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from darkmap.fields.cubes import smooth
from darkmap.learn.backend import keras
from darkmap.learn.devices import gpus, on_tensorflow_cpu
from darkmap.local.channels import Channels
from darkmap.local.networks import decode, trunk_of
from darkmap.local.noise import draw_noise
from darkmap.local.placement import Placed
from darkmap.local.settings import FEWEST_SAMPLES
from darkmap.local.sightings import Sightings
from darkmap.threads import prefetched

SPREAD = 1.04  # of the noise. As trained, intervals hold too few of the validation cubes' spheres
CENTRING = 2.0  # Mpc/h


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

    def __init__(self, network: keras.Model, channels: Channels) -> None:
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
            inputs = {name: np.stack([arrays[name] for arrays in padded]) for name in self.channels.shapes}
            return inputs, [one.placed for one in encoded]

        for inputs, placements in prefetched(encode, iter(lambda: list(islice(source, size)), [])):
            batch = self.trunk.predict_on_batch(inputs)
            for index, placed in enumerate(placements):
                outputs = {name: values[index] for name, values in batch.items()}
                flow = self._speeds(outputs["flow"]) if "flow" in outputs else None
                yield Prediction(*decode(self.method, outputs["mean"]), flow, outputs, placed)

    def samples(
        self, prediction: Prediction, generators: Iterable[np.random.Generator]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield a sample of the density and the flow for each random generator.

        The mean map and the average of the first `FEWEST_SAMPLES` estimate the same thing, and err in opposite
        ways in rich clusters. So all densities get one smooth factor, which moves them halfway to that map.
        """
        drawn = self._drawn(prediction, generators)
        first, sigma = (
            list(islice(drawn, FEWEST_SAMPLES)),
            CENTRING * self.method.cube.cells / self.channels.side,
        )
        average = np.mean([density for density, _ in first], axis=0)
        factor = np.sqrt(smooth(prediction.density, sigma) / smooth(average, sigma))
        return ((factor * density, flow) for density, flow in chain(first, drawn))

    def _drawn(
        self, prediction: Prediction, generators: Iterable[np.random.Generator]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        assert self.generator and prediction.placed
        for rng in generators:
            noise = draw_noise(prediction.placed, self.method.cube.cells, self.channels.side, rng, SPREAD)
            drawn = self.generator.predict_on_batch(
                {name: values[None] for name, values in (prediction.outputs | noise).items()}
            )
            yield drawn["density"][0], self._speeds(drawn["flow"][0])

    def _speeds(self, output: np.ndarray) -> np.ndarray:
        return output * np.float32(self.method.inputs.velocity_unit)
