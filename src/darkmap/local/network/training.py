"""Training a model on mocks that are drawn on the fly."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import write_document
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.learner import Learner
from darkmap.learn.settings import Checkpoint
from darkmap.learn.training import fit, range_test
from darkmap.local.features.channels import Encoding
from darkmap.local.network.architectures import build_network
from darkmap.local.network.batches import Batches
from darkmap.local.network.losses import losses_of
from darkmap.local.outer.channels import OuterEncoding
from darkmap.local.outer.selection import read_outer_survey
from darkmap.local.settings import Cube, Method
from darkmap.local.survey.selection_function import read_survey

TRAINING_RECORD = "training.json"
TESTED_RATES = (1e-9, 1.0)


def train_network(
    *,
    train: list[Path],
    validation: list[Path],
    output: Path,
    method: Method,
    seed: int,
    provenance: Provenance,
    survey: Path | None = None,
    more: Sequence[Path] = (),
    enclosing: Sequence[Cube] = (),
) -> None:
    """Train, or resume, and write a folder of the checkpoints and the history. An inner level has `enclosing` cubes."""
    observing, catalog = read_survey(survey)
    encoding = Encoding.default(method, observing, enclosing)
    _train(encoding, train, more, validation, output, seed, provenance | {"catalog": catalog})


def train_outer_network(
    *,
    train: list[Path],
    validation: list[Path],
    survey: Path,
    output: Path,
    method: Method,
    seed: int,
    provenance: Provenance,
) -> None:
    """Do the same for the outer level. `train` has the files of each box, one after another."""
    observing, catalog = read_outer_survey(survey)
    first, more = train[: len(validation)], train[len(validation) :]
    _train(
        OuterEncoding.default(method, observing),
        first,
        more,
        validation,
        output,
        seed,
        provenance | {"catalog": catalog},
    )


def _train(
    encoding: Encoding | OuterEncoding,
    train: Sequence[Path],
    more: Sequence[Path],
    validation: Sequence[Path],
    output: Path,
    seed: int,
    provenance: Provenance,
) -> None:
    learning, checking = Batches(train, encoding, seed, more), Batches(validation, encoding, seed)
    others = f" and {len(learning.boxes) - 1} more" if more else ""
    provenance = provenance | {"simulation": learning.mocks.simulation + others}

    checkpoints = Checkpoints.beside(output, provenance)
    history = _fit(learning, checking, checkpoints)

    # This copy is in float32, on one device, and without the optimiser's state.
    network = build_network(learning.channels)
    with atomic(output) as draft:
        draft.mkdir()
        checksums = {}
        for name in get_args(Checkpoint):
            checkpoints.restore(name, network.weights)
            network.save(draft / f"{name}.keras")
            checksums[name] = checksum(draft / f"{name}.keras")
        record = {
            "encoding": encoding.plain(),
            "history": history,
            "checksums": checksums,
            "observers": len(learning.observers),
        }
        write_document(draft / TRAINING_RECORD, record, provenance)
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
    learning = Batches(train, Encoding.default(method, observing), seed)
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
    build = partial(build_network, split.channels)
    return Learner(build, losses_of(split.method), split.method.training, split.seed)
