"""Batches of mocks for the network, drawn on the fly."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.cubes import SYMMETRIES, Symmetry, reflected
from darkmap.learn.learner import Batch, stacked
from darkmap.local.features.channels import Encoding, mirrored
from darkmap.local.network.flow_matching import draw_lots
from darkmap.local.outer.channels import OuterEncoding
from darkmap.local.outer.mocks import OuterMocks
from darkmap.local.survey.mocks import Mocks
from darkmap.seeds import stream
from darkmap.threads import prefetched, shared_cache, thread_count

Mock = tuple[
    dict[str, np.ndarray], np.ndarray, np.ndarray | None
]  # inputs, the true density, and any true flow
LAG = 3  # new mocks between two uses of the same one


class Batches:
    """Inputs and truths of one split."""

    def __init__(
        self, files: Sequence[Path], encoding: Encoding | OuterEncoding, seed: int, more: Sequence[Path] = ()
    ) -> None:
        """`more` has the `files` of further boxes, one after another."""
        self.method, self.size, self.seed = encoding.settings, encoding.settings.training.batch_size, seed
        self.boxes = [encoding.mocks(box) for box in (files, *batched(more, len(files)))]
        self.mocks = self.boxes[0]
        self.observers = [(mocks, index) for mocks in self.boxes for index in range(len(mocks))]
        self.channels: Any = encoding.reader(self.mocks.side)
        # The first eight are the reflections. They hardly move the mask, since the Galactic pole is 6 degrees from SGY.
        self.views = SYMMETRIES[: min(self.method.symmetries, 8) if self.method.reuse_mocks else 1]
        count = len(self.observers) * self.method.symmetries
        self._order = lru_cache(2)(lambda lap: stream(seed, "order", lap).permutation(count))
        self._recent = shared_cache(
            self._training_mock,
            (LAG + 2) * len(self.views) + 4 * thread_count() // len(self.views) if self.views[1:] else 0,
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

        def batch(indices: Sequence[int]) -> Batch:
            drawn = (self._mock(mocks, index, mocks.symmetry(index), mocks.rng(index)) for index in indices)
            return stacked(
                [
                    self._sample(mock, SYMMETRIES[0], mocks.rng(index, "noise"))
                    for mock, index in zip(drawn, indices)
                ]
            )

        return prefetched(batch, batched(range(len(mocks)), self.size), workers=thread_count())

    def _training_mock(self, number: int) -> Mock:
        """Every observer and symmetry comes once before any repeats."""
        lap, place = divmod(number, len(self.observers) * self.method.symmetries)
        observer, symmetry = divmod(self._order(lap)[place], self.method.symmetries)
        mocks, index = self.observers[observer]
        mocks = mocks.following(mocks.survey and mocks.survey.drawn(stream(self.seed, "survey", number)))
        return self._mock(mocks, index, SYMMETRIES[symmetry], stream(self.seed, "mock", number))

    def _mock(
        self, mocks: Mocks | OuterMocks, observer: int, symmetry: Symmetry, rng: np.random.Generator
    ) -> Mock:
        unit, arrays = (
            np.float32(self.method.inputs.velocity_unit),
            self.channels(mocks.observe(observer, symmetry, rng)).arrays,
        )
        if outer := mocks.parent:
            arrays["parent"] = self.channels.of_parent(
                outer.truth(observer, symmetry), outer.true_flow(observer, symmetry)
            )
        flow = mocks.true_flow(observer, symmetry) / unit if self.method.network.posterior else None
        return arrays, np.ascontiguousarray(mocks.truth(observer, symmetry)), flow

    def _sample(self, mock: Mock, view: Symmetry, rng: np.random.Generator) -> Batch:
        arrays = mock[0] if view == SYMMETRIES[0] else mirrored(mock[0], view.signs)
        density = np.ascontiguousarray(view.of_cube(mock[1]))
        if mock[2] is None:
            return arrays, {"mean": density}
        flow = reflected(mock[2], view.signs, vectors=True)
        more = {
            "true_density": density,
            "true_flow": flow,
            "lots": draw_lots(self.method.network.sampler, rng),
        }
        return arrays | more, {"mean": density, "flow": flow, "samples": np.zeros((), np.float32)}
