"""Batches of mocks for the network, drawn on the fly."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from darkmap.fields.cubes import SYMMETRIES
from darkmap.learn.learner import Batch
from darkmap.local.channels import Channels
from darkmap.local.mocks import Mocks
from darkmap.local.settings import Method
from darkmap.local.sightings import Sightings
from darkmap.local.survey import Survey
from darkmap.seeds import stream


class Batches:
    """Inputs and true densities of one split."""

    def __init__(self, files: Sequence[Path], method: Method, survey: Survey | None, seed: int) -> None:
        self.mocks = Mocks(files, survey, drop_flagged=method.targets.drop_flagged)
        self.channels = Channels(method, survey, self.mocks.side)
        self.size, self.symmetries = method.training.batch_size, method.symmetries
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
            samples.append(
                self.mocks.observe(observer, SYMMETRIES[symmetry], stream(self.seed, "mock", sample))
            )
        return self._encode(samples)

    def fixed(self) -> Iterator[Batch]:
        """Yield the split's fixed cubes."""
        for first in range(0, len(self.mocks), self.size):
            yield self._encode(
                [self.mocks.fixed(index) for index in range(len(self.mocks))[first:][: self.size]]
            )

    def _encode(self, samples: list[tuple[Sightings, np.ndarray]]) -> Batch:
        inputs = np.empty((len(samples), *self.channels.shape), np.float32)
        for (seen, _), out in zip(samples, inputs):
            self.channels(seen, out)
        return inputs, np.stack([truth for _, truth in samples])
