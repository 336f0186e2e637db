"""Running a network on catalogues: the means, and samples of the posterior."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, repeat
from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.devices import gpus, on_tensorflow_cpu
from darkmap.learn.learner import stacked
from darkmap.local.features.channels import Channels, Encoded, Reader
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.network.architectures import decode, trunk_of
from darkmap.local.network.format_1.card import Lognormal
from darkmap.local.network.format_1.generator import lognormal_samples
from darkmap.local.network.solver import Solver, white_noise
from darkmap.threads import prefetched, thread_count

Sample = tuple[np.ndarray, np.ndarray]  # a density and a flow
AHEAD = 3  # batches of samples


@dataclass(frozen=True)
class Prediction:
    """Means given one catalogue, as cubes indexed [x, y, z]."""

    log_density: np.ndarray
    density: np.ndarray
    flow: np.ndarray | None
    """In km/s relative to the observer, in voxels of twice the size, with the component last."""
    outputs: dict[str, np.ndarray]
    encoded: Encoded

    @property
    def grouped(self) -> GroupedGalaxies | None:
        """The galaxies as the network saw them."""
        return self.encoded.grouped


class Predictor[Input: Reader = Channels]:
    """A network with the channels that it reads."""

    def __init__(self, network: keras.Model, channels: Input, lognormal: Lognormal | None = None) -> None:
        self.network, self.channels, self.method, self.lognormal = (
            network,
            channels,
            channels.method,
            lognormal,
        )
        self.trunk = self.sampler = trunk_of(network)
        if lognormal:
            self.sampler = network.get_layer("generator")
        elif self.method.network.posterior:
            self.sampler = Solver(network, self.method.network.sampler.passes, self.method.cube.floor)
        self.trunk.jit_compile = self.sampler.jit_compile = not on_tensorflow_cpu()
        # On a CPU, larger batches only fall out of the cache.
        self.batch = max(2 ** (21 if gpus() else 18) // self.method.cube.cells**3, 1)

    def __call__(self, catalogs: Iterable[Any]) -> Iterator[Prediction]:
        """Yield the prediction for each catalogue, in order."""

        def encode(group: Sequence[Any]) -> tuple[dict[str, np.ndarray], list[Encoded]]:
            encoded = [self.channels(seen) for seen in group]
            return self._padded([one.arrays for one in encoded]), encoded

        for inputs, encoded in prefetched(encode, batched(catalogs, self.batch), workers=self._workers):
            batch = self.trunk.predict_on_batch(inputs)
            for index, one in enumerate(encoded):
                outputs = {name: values[index] for name, values in batch.items()}
                flow = self._speeds(outputs["flow"]) if "flow" in outputs else None
                yield Prediction(*decode(self.method, outputs["mean"]), flow, outputs, one)

    def samples(self, prediction: Prediction, streams: Iterable[np.random.Generator]) -> Iterator[Sample]:
        """Yield a sample for each random stream."""
        if not self.lognormal:
            return self._solved(prediction.outputs, streams, repeat({}))
        assert prediction.grouped
        drawn = lognormal_samples(
            self.sampler,
            prediction.outputs,
            prediction.grouped,
            prediction.density,
            self.channels.side,
            self.lognormal,
            streams,
        )
        return ((density, self._speeds(flow)) for density, flow in drawn)

    def within(
        self: Predictor[Channels],
        parents: Iterable[Sample],
        grouped: GroupedGalaxies,
        streams: Iterable[np.random.Generator],
    ) -> Iterator[Sample]:
        """For an inner level, yield a sample within each of the enclosing level's."""
        given = ({"parent": self.channels.of_parent(*parent)} for parent in parents)
        return self._solved(self.channels.of_groups(grouped).arrays, streams, given)

    def _solved(
        self,
        common: Mapping[str, np.ndarray],
        streams: Iterable[np.random.Generator],
        given: Iterable[dict[str, np.ndarray]],
    ) -> Iterator[Sample]:
        shared = {name: ops.convert_to_tensor(values[None]) for name, values in common.items()}

        def solve(group: Sequence[dict[str, np.ndarray]]) -> Iterator[Sample]:
            densities, flows = self.sampler.predict_on_batch(shared | self._padded(list(group)))
            return zip(densities[: len(group)], self._speeds(flows))

        # In the background, so that the levels of a map share the cores.
        own = (white_noise(self.method.cube.cells, rng) | more for rng, more in zip(streams, given))
        for drawn in prefetched(solve, batched(own, self.batch), ahead=AHEAD):
            yield from drawn

    @property
    def _workers(self) -> int:
        return thread_count() if gpus() else 1

    def _padded(self, inputs: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """A fixed shape spares a second compilation, and keeps each result independent of its batch."""
        return stacked([inputs[min(index, len(inputs) - 1)] for index in range(self.batch)])

    def _speeds(self, output: np.ndarray) -> np.ndarray:
        return output * np.float32(self.method.inputs.velocity_unit)
