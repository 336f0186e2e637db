"""Batches of mocks for the network, drawn on the fly."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from darkmap.fields.cubes import SYMMETRIES, Symmetry
from darkmap.learn.learner import Batch, stacked
from darkmap.local.features.channels import Channels, Encoding
from darkmap.local.network.compact import DRAWS
from darkmap.local.network.noise import draw_noise
from darkmap.local.survey.mocks import Mocks
from darkmap.seeds import stream


class Batches:
    """Inputs and truths of one split."""

    def __init__(self, files: Sequence[Path], encoding: Encoding, seed: int) -> None:
        method = encoding.settings
        self.mocks = Mocks(files, encoding.survey, drop_flagged=method.targets.drop_flagged)
        self.channels = Channels(encoding, self.mocks.side)
        self.method, self.size, self.symmetries = method, method.training.batch_size, method.symmetries
        self.seed = seed
        self._order = lru_cache(2)(
            lambda lap: stream(seed, "order", lap).permutation(len(self.mocks) * self.symmetries)
        )

    def drawn(self, step: int) -> Batch:
        """Return a training batch. Every observer and symmetry comes once before any repeats."""
        samples = []
        for sample in range(step * self.size, (step + 1) * self.size):
            lap, place = divmod(sample, len(self.mocks) * self.symmetries)
            observer, symmetry = divmod(self._order(lap)[place], self.symmetries)
            samples.append(self._sample(observer, SYMMETRIES[symmetry], stream(self.seed, "mock", sample)))
        return stacked(samples)

    def fixed(self) -> Iterator[Batch]:
        """Yield the split's fixed cubes."""
        mocks = self.mocks
        for first in range(0, len(mocks), self.size):
            indices = range(len(mocks))[first:][: self.size]
            yield stacked([self._sample(index, mocks.symmetry(index), mocks.rng(index)) for index in indices])

    def _sample(self, observer: int, symmetry: Symmetry, rng: np.random.Generator) -> Batch:
        mocks = self.mocks
        encoded, density = (
            self.channels(mocks.observe(observer, symmetry, rng)),
            mocks.truth(observer, symmetry),
        )
        if not (self.method.network.posterior and encoded.grouped):
            return encoded.arrays, {"mean": density}
        noise = stacked(
            [
                draw_noise(encoded.grouped, mocks.cells, mocks.side, self.channels.tuning.noise, rng)
                for _ in range(DRAWS)
            ]
        )
        flow = mocks.true_flow(observer, symmetry) / np.float32(self.method.inputs.velocity_unit)
        return encoded.arrays | noise, {
            "mean": density,
            "samples": density,
            "flow": flow,
            "flow_samples": flow,
        }
