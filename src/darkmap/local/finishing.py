"""From a finished training to a model: the choice of checkpoint, the calibration and the card."""

import csv
import shutil
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import read_document
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import WEIGHTS
from darkmap.local.calibration import Calibration
from darkmap.local.card import Card, write_card
from darkmap.local.channels import Channels
from darkmap.local.correlation import correlation_ks, correlations
from darkmap.local.evaluation import add_samples
from darkmap.local.guard import mock_ranges
from darkmap.local.intervals import LEVELS, headline_coverage, share_covered
from darkmap.local.mocks import Mocks
from darkmap.local.networks import list_layers
from darkmap.local.predictor import Predictor
from darkmap.local.settings import FEWEST_SAMPLES, Method
from darkmap.local.survey import read_survey
from darkmap.local.training import TRAINING_RECORD
from darkmap.local.widening import Correction

CARD_CUBES = 16  # the most on which a model's card measures its coverage
WIDENINGS = (0.0, 0.2, 0.4)  # between which a model's own is interpolated


def finish_model(
    *,
    training: Path,
    train: list[Path],
    validation: list[Path],
    output: Path,
    method: Method,
    h: float,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Write a model's folder from the checkpoints in `training`."""
    record, observing = read_document(training / TRAINING_RECORD), read_survey(survey)[0]
    learned, held_out = (
        Mocks(files, observing, drop_flagged=method.targets.drop_flagged) for files in (train, validation)
    )
    checksums, channels = record["checksums"], Channels(method, observing, held_out.side)

    def load(name: str) -> Any:
        return load_network(training, checksums[name], f"{name}.keras")

    ks = {
        name: _mean_ks(Predictor(load(name), channels), held_out)
        for name in checksums
        if method.checkpoint == "ks"
    }
    chosen = min(ks, key=ks.__getitem__) if ks else method.checkpoint
    network = load(chosen)
    card = Card(
        settings=method,
        channels=channels.names,
        survey=observing,
        h=h,
        omega_m=learned.grid["omega_m"],
        simulation_h=learned.galaxies["h"],
        mock_ranges=mock_ranges(learned, Channels(method, observing, learned.side).placer),
        checksum=checksums[chosen],
        checkpoint=chosen,
        validation_ks=ks,
        parameters=network.count_params(),
        layers=list_layers(network),
        observers={"train": len(learned), "validation": len(held_out)},
        history=record["history"],
        **(calibrate(Predictor(network, channels), held_out) if method.network.posterior else {}),
    )
    with atomic(output) as draft:
        write_card(draft, card, record.provenance | {"calibration": lineage(provenance)})
        shutil.copyfile(training / f"{chosen}.keras", draft / WEIGHTS)
        with (draft / "history.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(card.history[0]))
            writer.writeheader()
            writer.writerows(card.history)


def calibrate(predictor: Predictor, mocks: Mocks) -> dict[str, Any]:
    """Set the predictor's widening on some validation cubes, and measure its coverage on as many others."""
    calibration, cubes = Calibration(predictor.method, mocks.side), min(len(mocks) // 2, CARD_CUBES)
    predictions = enumerate(predictor(map(mocks.fixed, range(2 * cubes))))
    covered = np.zeros(len(WIDENINGS))
    for index, found in islice(predictions, cubes):
        drawn = predictor.uncorrected(found, [mocks.rng(index, "samples")] * FEWEST_SAMPLES)
        densities, truth = (
            np.stack([density for density, _ in drawn]),
            calibration.in_spheres([mocks.truth(index)])[0],
        )
        for row, widening in enumerate(WIDENINGS):
            masses = calibration.in_spheres(
                Correction(densities, found.density, predictor.voxel, widening).first
            )
            covered[row] += 100 * share_covered(truth, masses)[0].mean() / cubes
    predictor.widening = round(float(np.interp(LEVELS[0], np.maximum.accumulate(covered), WIDENINGS)), 2)
    for index, found in predictions:
        add_samples(calibration, predictor, mocks, index, found)
    coverage = headline_coverage(calibration.results(), f"{cubes} validation cubes")
    return {"widening": predictor.widening, "coverage": coverage}


def _mean_ks(predictor: Predictor, mocks: Mocks) -> float:
    """Return the KS statistic of the correlation functions, averaged over all separations."""
    voxel = mocks.side / mocks.cells
    predicted = [correlations(one.density, voxel) for one in predictor(map(mocks.fixed, range(len(mocks))))]
    true = [correlations(mocks.truth(index), voxel) for index in range(len(mocks))]
    return float(correlation_ks(np.array(predicted), np.array(true)).mean())
