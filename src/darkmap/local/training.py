"""Training a model on mocks that are drawn on the fly."""

import csv
import shutil
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import write_document
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.learner import Learner
from darkmap.learn.model_files import CARD, WEIGHTS
from darkmap.learn.settings import Checkpoint
from darkmap.learn.training import fit, range_test
from darkmap.local.batches import Batches
from darkmap.local.correlation import correlation_ks, correlations
from darkmap.local.evaluation import calibrate
from darkmap.local.guard import mock_ranges
from darkmap.local.losses import losses_of
from darkmap.local.mocks import Mocks
from darkmap.local.networks import build_network, list_layers
from darkmap.local.predictor import Predictor
from darkmap.local.settings import Method
from darkmap.local.survey import read_survey

TESTED_RATES = (1e-9, 1.0)


def train_model(
    *,
    train: list[Path],
    validation: list[Path],
    output: Path,
    method: Method,
    seed: int,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Train, or resume, and write the model's folder."""
    observing, catalog = read_survey(survey)
    learning, checking = (Batches(files, method, observing, seed) for files in (train, validation))
    provenance = provenance | {"catalog": catalog, "simulation": learning.mocks.simulation}

    checkpoints = Checkpoints.beside(output, provenance)
    history = _fit(learning, checking, checkpoints)

    # This copy is in float32, on one device, and without the optimiser's state.
    network = build_network(method, learning.channels.shapes)
    with atomic(output) as draft:
        (draft / "checkpoints").mkdir(parents=True)
        ks, predictor = {}, Predictor(network, checking.channels)
        for name in get_args(Checkpoint):
            checkpoints.restore(name, network.weights)
            network.save(draft / "checkpoints" / f"{name}.keras")
            if method.checkpoint == "ks":
                ks[name] = _mean_ks(predictor, checking.mocks)
        chosen = min(ks, key=ks.__getitem__) if ks else method.checkpoint
        shutil.copyfile(draft / "checkpoints" / f"{chosen}.keras", draft / WEIGHTS)
        checkpoints.restore(chosen, network.weights)
        with (draft / "history.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(history[0]))
            writer.writeheader()
            writer.writerows(history)
        card = {
            "settings": method.plain(),
            "channels": learning.channels.names,
            "survey": observing.plain() if observing else None,
            "omega_m": learning.mocks.grid["omega_m"],
            "parameters": network.count_params(),
            "layers": list_layers(network),
            "observers": {"train": len(learning.mocks), "validation": len(checking.mocks)},
            "checkpoint": chosen,
            "validation_ks": ks,
            **(calibrate(predictor, checking.mocks) if method.network.posterior else {"coverage": None}),
            "mock_ranges": mock_ranges(learning.mocks, learning.channels.placer),
            "history": history,
            "checksum": checksum(draft / WEIGHTS),
        }
        write_document(draft / CARD, card, provenance)
    shutil.rmtree(checkpoints.folder)


def scan_learning_rates(
    *,
    train: list[Path],
    output: Path,
    method: Method,
    steps: int,
    seed: int,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Write the loss of a fresh network while its learning rate rises through `TESTED_RATES`."""
    observing, catalog = read_survey(survey)
    learning = Batches(train, method, observing, seed)
    rates = np.geomspace(*TESTED_RATES, steps)
    losses = range_test(_learner(learning), learning.drawn, rates)
    content = {"rates": rates[: len(losses)], "losses": losses, "training": method.training.plain()}
    write_document(
        output, content, provenance | {"catalog": catalog, "simulation": learning.mocks.simulation}
    )


def _fit(learning: Batches, checking: Batches, checkpoints: Checkpoints) -> list[dict[str, float]]:
    learner = _learner(learning)
    return fit(learner, learning.drawn, lambda: learner.evaluate(checking.fixed()), checkpoints)


def _learner(split: Batches) -> Learner:
    build = partial(build_network, split.method, split.channels.shapes)
    return Learner(build, losses_of(split.method), split.method.training, split.seed)


def _mean_ks(predictor: Predictor, mocks: Mocks) -> float:
    """Return the KS statistic of the correlation functions, averaged over all separations."""
    voxel = mocks.side / mocks.cells
    predicted = [correlations(one.density, voxel) for one in predictor(map(mocks.fixed, range(len(mocks))))]
    true = [correlations(mocks.truth(index), voxel) for index in range(len(mocks))]
    return float(correlation_ks(np.array(predicted), np.array(true)).mean())
