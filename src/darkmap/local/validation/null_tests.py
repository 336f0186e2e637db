"""Null tests: the signal must go when the data that carry it are shuffled."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from darkmap.fields.gravity import HUBBLE
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.local.network.model import TrainedModel
from darkmap.local.statistics.accuracy import Accuracy
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.progress import progress

CUBES = 48

Change = Callable[[ObservedGalaxies, np.random.Generator], ObservedGalaxies]


def shuffle_velocities(exact: ObservedGalaxies, rng: np.random.Generator) -> ObservedGalaxies:
    """Give each galaxy the radial peculiar velocity of another."""
    return replace(exact, velocity=HUBBLE * exact.distance + rng.permutation(exact.peculiar_velocity))


def shuffle_sky(exact: ObservedGalaxies, rng: np.random.Generator) -> ObservedGalaxies:
    """Give each galaxy a random direction."""
    direction = rng.standard_normal((len(exact), 3))
    return replace(exact, direction=direction / np.linalg.norm(direction, axis=1, keepdims=True))


NULLS: dict[str, Change] = {
    "unchanged": lambda exact, _: exact,
    "shuffled velocities": shuffle_velocities,
    "shuffled sky": shuffle_sky,
}


def score_nulls(*, model: Path, test: list[Path], output: Path, provenance: Provenance) -> None:
    """Score the first test cubes as they are, and after each shuffle. Distance errors are added after it."""
    trained = TrainedModel(model)
    mocks = Mocks(test, trained.survey, drop_flagged=trained.method.targets.drop_flagged)
    predictor, cubes = trained.predictor(mocks.side), range(min(len(mocks), CUBES))

    def observed(index: int, change: Change) -> ObservedGalaxies:
        rng = mocks.rng(index)
        exact = change(mocks.listed(index, mocks.symmetry(index), rng), mocks.rng(index, "null"))
        return mocks.survey.measure(exact, rng) if mocks.survey else exact

    results = {}
    for name, change in NULLS.items():
        accuracy = Accuracy(trained.method, mocks.side)
        predictions = predictor([observed(index, change) for index in cubes])
        for index, found in enumerate(progress(predictions, name, len(cubes))):
            region, fields = mocks.region(index), accuracy.fields(found.density, found.log_density)
            accuracy.add(region, accuracy.fields(mocks.truth(index)), fields)
            if found.flow is not None:
                accuracy.add_flow(region, mocks.true_flow(index), found.flow)
        results[name] = accuracy.results()
    labels = {key: trained.provenance[key] for key in ("catalog", "simulation")} | {"test": mocks.simulation}
    write_document(output, results, provenance | labels)
