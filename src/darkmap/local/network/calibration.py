"""From a finished training to a model: the choice of checkpoint, the calibration and the card."""

import shutil
from dataclasses import replace
from itertools import islice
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
from darkmap.local.network.card import Card, write_card
from darkmap.local.network.inflation import Inflation
from darkmap.local.network.predictor import Prediction, Predictor
from darkmap.local.network.training import TRAINING_RECORD
from darkmap.local.settings import FEWEST_SAMPLES
from darkmap.local.statistics.correlation import correlation_ks, correlations
from darkmap.local.statistics.guard import mock_ranges
from darkmap.local.statistics.intervals import (
    LEVELS,
    headline_coverage,
    sample_log_mean,
    sample_mean,
    share_covered,
)
from darkmap.local.statistics.posterior_scores import PosteriorScores
from darkmap.local.survey.mocks import Mocks
from darkmap.local.tuning import Sampling

CARD_CUBES = 16  # the most on which a model's card measures its coverage
INFLATIONS = (0.0, 0.2, 0.4)  # between which a model's own is interpolated


def calibrate_model(
    *,
    training: Path,
    train: list[Path],
    validation: list[Path],
    output: Path,
    h: float,
    provenance: Provenance,
) -> None:
    """Write a model's folder from the checkpoints in `training`."""
    record = read_document(training / TRAINING_RECORD)
    encoding, checksums = Encoding(**record["encoding"]), record["checksums"]
    method = encoding.settings
    learned, held_out = (
        Mocks(files, encoding.survey, drop_flagged=method.targets.drop_flagged)
        for files in (train, validation)
    )

    def load(name: str) -> Predictor:
        network = load_network(training, checksums[name], f"{name}.keras")
        return Predictor(network, Channels(encoding, held_out.side), Sampling())

    ks = {name: _mean_ks(load(name), held_out) for name in checksums if method.checkpoint == "ks"}
    chosen = min(ks, key=ks.__getitem__) if ks else method.checkpoint
    predictor = load(chosen)
    coverage = _fit_inflation(predictor, held_out) if method.network.posterior else None
    card = Card(
        **dict(encoding),
        sampling=predictor.sampling,
        coverage=coverage,
        h=h,
        omega_m=learned.grid["omega_m"],
        simulation_h=learned.galaxies["h"],
        mock_ranges=mock_ranges(learned, Channels(encoding, learned.side).estimator),
        checksum=checksums[chosen],
        checkpoint=chosen,
        validation_ks=ks,
        parameters=predictor.network.count_params(),
        layers=list_layers(predictor.network),
        observers={"train": len(learned), "validation": len(held_out)},
        history=record["history"],
    )
    with atomic(output) as draft:
        write_card(draft, card, record.provenance | {"calibration": lineage(provenance)})
        shutil.copyfile(training / f"{chosen}.keras", draft / WEIGHTS)
        pd.DataFrame(card.history).to_csv(draft / "history.csv", index=False)


def _fit_inflation(predictor: Predictor, mocks: Mocks) -> dict[str, Any]:
    """Set the predictor's inflation on some validation cubes, and return its coverage on as many others."""
    calibration, cubes = PosteriorScores(predictor.method, mocks.side), min(len(mocks) // 2, CARD_CUBES)
    predictions = enumerate(predictor(map(mocks.fixed, range(2 * cubes))))
    covered = np.zeros(len(INFLATIONS))
    for index, found in islice(predictions, cubes):
        drawn = predictor.uncorrected(found, [mocks.rng(index, "samples")] * FEWEST_SAMPLES)
        densities = np.stack([density for density, _ in drawn])
        truth = calibration.in_spheres([mocks.truth(index)])[0]
        for row, inflation in enumerate(INFLATIONS):
            trial = Sampling(inflation=inflation)
            masses = calibration.in_spheres(Inflation(densities, found.density, predictor.voxel, trial).first)
            covered[row] += 100 * share_covered(truth, masses)[0].mean() / cubes
    fitted = np.interp(LEVELS[0], np.maximum.accumulate(covered), INFLATIONS)
    predictor.sampling = Sampling(inflation=round(float(fitted), 2))
    for index, found in predictions:
        add_samples(calibration, predictor, mocks, index, found)
    return headline_coverage(calibration.results(), f"{cubes} validation cubes")


def add_samples(
    calibration: PosteriorScores, predictor: Predictor, mocks: Mocks, index: int, found: Prediction
) -> Prediction:
    """Score the samples of one cube, and return the prediction with their means in place of the network's."""
    drawn = predictor.samples(found, [mocks.rng(index, "samples")] * FEWEST_SAMPLES)
    densities, flows = map(np.stack, zip((mocks.truth(index), mocks.true_flow(index)), *drawn))
    density, flow = sample_mean(densities[1:]), sample_mean(flows[1:])
    # Zones go by the network's mean: the samples' own would put chance excesses in the dense zone.
    calibration.add(mocks.region(index), densities, flows[0], found.density, density, flow)
    log_density = sample_log_mean(densities[1:], predictor.method.cube.floor)
    return replace(found, density=density, log_density=log_density, flow=flow)


def _mean_ks(predictor: Predictor, mocks: Mocks) -> float:
    """Return the KS statistic of the correlation functions, averaged over all separations."""
    voxel = mocks.side / mocks.cells
    predicted = [correlations(one.density, voxel) for one in predictor(map(mocks.fixed, range(len(mocks))))]
    true = [correlations(mocks.truth(index), voxel) for index in range(len(mocks))]
    return float(correlation_ks(np.array(predicted), np.array(true)).mean())
