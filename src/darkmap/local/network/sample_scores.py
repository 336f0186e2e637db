"""Drawing and scoring the samples of held-out cubes, on every level."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from darkmap.learn.devices import gpus
from darkmap.local.network.predictor import Prediction, Predictor, Sample
from darkmap.local.settings import FEWEST_SAMPLES
from darkmap.local.statistics.posterior_scores import PosteriorScores
from darkmap.local.survey.mocks import Mocks
from darkmap.threads import prefetched, thread_count

OUTER = ""  # the name of the outermost level
MOST_WORKERS = 4  # which keep up with a GPU


class SampleScores:
    """The `PosteriorScores` of each level. Inner samples lie within the outer ones, as in a map."""

    def __init__(self, predictor: Predictor, mocks: Mocks, levels: Mapping[str, Predictor]) -> None:
        self.levels = {OUTER: (predictor, mocks)}
        for name, level in levels.items():
            self.levels[name] = level, (mocks := mocks.refined(level.method.cube.cells))
        self.scores = {
            name: PosteriorScores(one.method, cubes.side) for name, (one, cubes) in self.levels.items()
        }

    def draw(self, index: int, found: Prediction) -> dict[str, list[Sample]]:
        """Return the samples of one cube, by level."""
        assert found.grouped
        drawn: dict[str, list[Sample]] = {}
        for name, (predictor, mocks) in self.levels.items():
            streams = [mocks.rng(index, f"{name}samples")] * FEWEST_SAMPLES
            samples = (
                predictor.within([*drawn.values()][-1], found.grouped, streams)
                if drawn
                else predictor.samples(found, streams)
            )
            drawn[name] = list(samples)
        return drawn

    def scored(self, predictions: Iterable[Prediction]) -> Iterator[tuple[Prediction, np.ndarray]]:
        """Score the first cubes, and yield each prediction with the samples' mean of `Accuracy.fields`."""
        outer = self.levels[OUTER][1]

        def measure(
            cube: tuple[int, Prediction, dict[str, list[Sample]]],
        ) -> tuple[Prediction, np.ndarray, dict[str, Any]]:
            (index, found, drawn), sums = cube, {}
            assert found.grouped
            for name, (_, mocks) in self.levels.items():
                densities, flows = map(
                    np.stack, zip((mocks.truth(index), mocks.true_flow(index)), *drawn[name])
                )
                # Zones go by the network's mean: the samples' own would put chance excesses in the dense zone.
                sums[name] = self.scores[name].measure(
                    densities, flows, (found.density, outer.side), found.grouped
                )
            fields = sum(self.scores[OUTER].accuracy.fields(density) for density, _ in drawn[OUTER])
            return found, np.asarray(fields) / FEWEST_SAMPLES, sums

        cubes = ((index, found, self.draw(index, found)) for index, found in enumerate(predictions))
        workers = min(thread_count(), MOST_WORKERS) if gpus() else 1
        for index, (found, fields, sums) in enumerate(prefetched(measure, cubes, workers=workers)):
            for name, scores in self.scores.items():
                scores.jackknife.add(outer.region(index), **sums[name])
            yield found, fields
