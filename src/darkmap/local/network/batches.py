"""Batches of mocks for the network, drawn on the fly."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from darkmap.fields.cubes import SYMMETRIES, Symmetry, reflected
from darkmap.learn.learner import Batch, stacked
from darkmap.local.features.channels import Channels, Encoded, Encoding
from darkmap.local.network.compact import DRAWS
from darkmap.local.network.noise import NoiseBank
from darkmap.local.survey.mocks import Mocks
from darkmap.seeds import stream

Mock = tuple[
    Encoded, np.ndarray, np.ndarray | None
]  # with its true density, and its true flow if that is learned
LAG = 3  # new mocks between two uses of the same one


class Batches:
    """Inputs and truths of one split."""

    def __init__(self, files: Sequence[Path], encoding: Encoding, seed: int) -> None:
        self.method, self.size, self.seed = encoding.settings, encoding.settings.training.batch_size, seed
        self.mocks = Mocks(files, encoding.survey, drop_flagged=self.method.targets.drop_flagged)
        self.channels = Channels(encoding, self.mocks.side)
        # The first eight are the reflections. They hardly move the mask, since the Galactic pole is 6 degrees from SGY.
        self.views = SYMMETRIES[: min(self.method.symmetries, 8) if self.method.reuse_mocks else 1]
        count = len(self.mocks) * self.method.symmetries
        self._order = lru_cache(2)(lambda lap: stream(seed, "order", lap).permutation(count))
        self._recent = lru_cache((len(self.views) > 1) * (LAG + 1) * len(self.views))(self._training_mock)
        if self.method.network.posterior:
            self.bank = NoiseBank(
                self.mocks.cells, self.mocks.side, encoding.tuning.noise, stream(seed, "noise bank")
            )

    def drawn(self, step: int) -> Batch:
        """Return a training batch. New mocks come at a steady rate, and each returns once in every view."""
        samples = []
        for sample in range(step * self.size, (step + 1) * self.size):
            newest, age = divmod(sample, len(self.views))
            number = newest + LAG * (len(self.views) - 1 - age)
            samples.append(
                self._sample(self._recent(number), self.views[age], stream(self.seed, "noise", sample))
            )
        return stacked(samples)

    def fixed(self) -> Iterator[Batch]:
        """Yield the split's fixed cubes."""
        mocks = self.mocks
        for first in range(0, len(mocks), self.size):
            samples = []
            for index in range(len(mocks))[first:][: self.size]:
                mock = self._mock(index, mocks.symmetry(index), rng := mocks.rng(index))
                samples.append(self._sample(mock, SYMMETRIES[0], rng))
            yield stacked(samples)

    def _training_mock(self, number: int) -> Mock:
        """Every observer and symmetry comes once before any repeats."""
        lap, place = divmod(number, len(self.mocks) * self.method.symmetries)
        observer, symmetry = divmod(self._order(lap)[place], self.method.symmetries)
        return self._mock(observer, SYMMETRIES[symmetry], stream(self.seed, "mock", number))

    def _mock(self, observer: int, symmetry: Symmetry, rng: np.random.Generator) -> Mock:
        mocks, unit = self.mocks, np.float32(self.method.inputs.velocity_unit)
        density = np.ascontiguousarray(mocks.truth(observer, symmetry))
        flow = mocks.true_flow(observer, symmetry) / unit if self.method.network.posterior else None
        return self.channels(mocks.observe(observer, symmetry, rng)), density, flow

    def _sample(self, mock: Mock, view: Symmetry, rng: np.random.Generator) -> Batch:
        encoded = mock[0] if view == SYMMETRIES[0] else mock[0].reflected(view.signs)
        density = np.ascontiguousarray(view.of_cube(mock[1]))
        if mock[2] is None or not encoded.grouped:
            return encoded.arrays, {"mean": density}
        flow = reflected(mock[2], view.signs, vectors=True)
        truths = {"mean": density, "samples": density, "flow": flow, "flow_samples": flow}
        return encoded.arrays | self.bank(encoded.grouped, DRAWS, rng), truths
