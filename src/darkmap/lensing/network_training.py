"""One training of the paper's network."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.provenance import Provenance, checksum
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.learner import Batch, Learner
from darkmap.learn.model_files import WEIGHTS
from darkmap.learn.order import SampleOrder
from darkmap.learn.training import fit
from darkmap.lensing.network import build_network, cross_entropy, list_layers, logits_of
from darkmap.lensing.settings import Method


def train_network(
    training: np.ndarray,
    labels: np.ndarray,
    tested: np.ndarray,
    method: Method,
    rng: np.random.Generator,
    state: Path,
    model: Path | None,
    provenance: Provenance,
) -> tuple[np.ndarray, dict[str, Any], dict[str, Any]]:
    """Return the logits of the `tested` cubes, the curves of the training, and what a card says of the network.

    As in the paper, the test cubes are only watched: the last epoch is kept. Their classes come in turn.
    """
    seed, classes, size = int(rng.integers(2**31)), int(labels.max()) + 1, method.training.batch_size
    mean = training.mean(axis=0) if method.standardised else None
    build = partial(build_network, training.shape[1:], classes, mean, float(training.var(axis=0).mean()))
    learner = Learner(build, cross_entropy, method.training, seed)
    order = SampleOrder(len(labels), size, seed)

    def batch_at(step: int) -> Batch:
        rows = order(step)
        return training[rows], labels[rows]

    def mistakes() -> float:
        return float(
            np.mean(logits_of(learner.network, tested).argmax(axis=1) != np.arange(len(tested)) % classes)
        )

    history, card = fit(learner, batch_at, mistakes, Checkpoints(state, provenance)), {}
    if model:
        model.mkdir(parents=True)
        plain = build()  # in float32, and without the optimiser
        plain.set_weights(learner.network.get_weights())
        plain.save(model / WEIGHTS)
        card = {"layers": list_layers(plain), "checksum": checksum(model / WEIGHTS)}
    curves = {
        "training_loss": [row["training_loss"] for row in history],
        "test_accuracy": [1 - row["validation_loss"] for row in history],
    }
    return logits_of(learner.network, tested), curves, card
