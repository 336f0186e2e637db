"""From finished trainings to a model: the choice of checkpoint, the coverage of its intervals, and its card."""

import shutil
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import read_document
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import WEIGHTS
from darkmap.local.features.channels import Channels, Encoding
from darkmap.local.network.architectures import list_layers
from darkmap.local.network.card import Card, Trained, write_card
from darkmap.local.network.predictor import Predictor
from darkmap.local.network.sample_scores import OUTER, SampleScores
from darkmap.local.network.training import TRAINING_RECORD
from darkmap.local.outer.card import OUTER_FOLDER
from darkmap.local.statistics.correlation import correlation_ks, correlations
from darkmap.local.statistics.guard import mock_ranges
from darkmap.local.statistics.intervals import headline_coverage
from darkmap.local.survey.mocks import Mocks


class _Training:
    """One level's checkpoints."""

    def __init__(self, folder: Path, validation: list[Path]) -> None:
        self.folder, self.record = folder, read_document(folder / TRAINING_RECORD)
        self.encoding = Encoding(**self.record["encoding"])
        self.held_out = self.encoding.mocks(validation)
        wanted, names = self.encoding.settings.checkpoint, self.record["checksums"]
        self.ks = {name: _mean_ks(self._load(name), self.held_out) for name in names if wanted == "ks"}
        self.chosen = min(self.ks, key=self.ks.__getitem__) if self.ks else wanted
        self.predictor, self.weights = self._load(self.chosen), folder / f"{self.chosen}.keras"

    def _load(self, name: str) -> Predictor:
        network = load_network(self.folder, self.record["checksums"][name], f"{name}.keras")
        return Predictor(network, Channels(self.encoding, self.held_out.side))

    def described(self, coverage: dict[str, Any] | None) -> Trained:
        checksum = self.record["checksums"][self.chosen]
        return Trained(
            **dict(self.encoding), coverage=coverage, checksum=checksum, history=self.record["history"]
        )


def calibrate_model(
    *,
    training: Path,
    train: list[Path],
    validation: list[Path],
    output: Path,
    h: float,
    cubes: int,
    provenance: Provenance,
    levels: Sequence[Path] = (),
    outer_model: Path | None = None,
) -> None:
    """Write a model's folder from the checkpoints in `training`, and in the folders of its `levels`.

    The coverage is measured on so many validation cubes. Nothing is fitted to it.
    """
    outer, inner = (
        _Training(training, validation),
        {folder.name: _Training(folder, validation) for folder in levels},
    )
    learned, predictor, coverage = outer.encoding.mocks(train), outer.predictor, {}
    if predictor.method.network.posterior:
        scores = SampleScores(
            predictor, outer.held_out, {name: level.predictor for name, level in inner.items()}
        )
        cubes = min(cubes, len(outer.held_out))
        deque(scores.scored(predictor(map(outer.held_out.fixed, range(cubes)))), 0)
        coverage = {
            name: headline_coverage(one.results(), f"{cubes} validation cubes")
            for name, one in scores.scores.items()
        }
    estimator, alone = (
        Channels(outer.encoding, learned.side).estimator,
        learned.survey and learned.survey.alone,
    )
    card = Card(
        **dict(outer.described(coverage.get(OUTER))),
        levels={name: level.described(coverage[name]) for name, level in inner.items()},
        h=h,
        omega_m=learned.grid["omega_m"],
        simulation_h=learned.galaxies["h"],
        mock_ranges=mock_ranges(learned, estimator),
        ranges_alone=mock_ranges(learned.following(alone), estimator) if alone else {},
        checkpoint=outer.chosen,
        validation_ks=outer.ks,
        parameters=predictor.network.count_params(),
        layers=list_layers(predictor.network),
        observers={"train": outer.record["observers"], "validation": len(outer.held_out)},
    )
    with atomic(output) as draft:
        write_card(draft, card, outer.record.provenance | {"calibration": lineage(provenance)})
        shutil.copyfile(outer.weights, draft / WEIGHTS)
        for name, level in inner.items():
            shutil.copyfile(level.weights, draft / f"{name}.keras")
        if outer_model:
            shutil.copytree(outer_model, draft / OUTER_FOLDER)
        pd.DataFrame(card.history).to_csv(draft / "history.csv", index=False)


def _mean_ks(predictor: Predictor, mocks: Mocks) -> float:
    """Return the KS statistic of the correlation functions, averaged over all separations."""
    voxel = mocks.side / mocks.cells
    predicted = [correlations(one.density, voxel) for one in predictor(map(mocks.fixed, range(len(mocks))))]
    true = [correlations(mocks.truth(index), voxel) for index in range(len(mocks))]
    return float(correlation_ks(np.array(predicted), np.array(true)).mean())
