"""Training a classifier on repeated random splits, and scoring it."""

import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from darkmap.io.atomic import atomic
from darkmap.io.convergence import read_mask
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import read_arrays, read_document, write_arrays, write_document
from darkmap.learn.model_files import ARRAYS, CARD, job_digest, unfinished
from darkmap.lensing.linear import Linear, flattened, select_linear
from darkmap.lensing.representations import DownloadedCubes, Reduced, features_of, open_inputs
from darkmap.lensing.scores import classification_scores
from darkmap.lensing.settings import Method
from darkmap.lensing.splits import held_out
from darkmap.progress import progress
from darkmap.seeds import stream

RESULT, MODEL = "result.h5", "model"  # in a repeat's folder
CURVES = ("training_loss", "test_accuracy")


def train_repeats(
    *,
    reduced: list[Path],
    method: Method,
    test: float,
    seed: int,
    repeats: tuple[int, int],
    output: Path,
    provenance: Provenance,
) -> None:
    """Write a folder for each repeat of a range. A rerun keeps those that were finished."""
    maps, done = open_inputs(reduced), unfinished(output) / job_digest(provenance)
    provenance = provenance | {"simulation": maps.label}
    for repeat in progress(range(*repeats), "repeats", len(range(*repeats))):
        if not (done / str(repeat)).exists():
            with atomic(done / str(repeat)) as draft:
                _train(
                    maps, method, held_out(maps.groups, test, seed, repeat), seed, repeat, draft, provenance
                )
    with atomic(output) as draft:
        draft.mkdir()
        for repeat in range(*repeats):
            shutil.copytree(done / str(repeat), draft / str(repeat))
    shutil.rmtree(done, ignore_errors=True)


def _train(
    maps: Reduced | DownloadedCubes,
    method: Method,
    held: np.ndarray,
    seed: int,
    repeat: int,
    folder: Path,
    provenance: Provenance,
) -> None:
    units, rng = maps.units(~held), stream(seed, "repeat", repeat)
    features, classes = features_of(maps, method, units), len(maps.classes)
    rows = np.arange(len(held) * classes).reshape(-1, classes)
    if method.shuffled:  # the test labels too, so that any leak of them would show as skill
        rows = stream(seed, "shuffled labels").permuted(rows, axis=1)
    training, tested = ([part[rows[lines].ravel()] for part in features] for lines in (~held, held))
    labels = np.tile(np.arange(classes), np.sum(~held))
    model = folder / MODEL if repeat == 0 else None
    arrays: dict[str, Any] = {}
    if method.architecture == "linear":
        groups, result = np.repeat(maps.groups[~held], classes), dict[str, Any]()
        if method.select:
            linear, count, kept = select_linear(training, labels, groups)
            result["selected"] = f"{count} scales of {', '.join(method.features[index] for index in kept)}"
        else:
            linear = Linear.fit(flattened(training), labels, groups)
        arrays, card = {"weights": linear.weights, "bias": linear.bias}, dict[str, Any]()
        logits, result["validation_loss"] = linear(flattened(tested)), linear.validation_loss
    else:
        from darkmap.lensing.network_training import train_network

        state = folder.parents[1] / f"state_{repeat}"
        logits, result, card = train_network(
            training[0], labels, tested[0], method, rng, state, model, provenance
        )
    probabilities = softmax(logits.astype(float), axis=1).reshape(-1, classes, classes)
    write_arrays(
        folder / RESULT, result | {"groups": maps.groups[held], "probabilities": probabilities}, provenance
    )
    if not model:
        return
    card |= {"settings": method.plain(), "classes": maps.classes, "noise": maps.noise, "geometry": None}
    if isinstance(maps, Reduced):
        logs = np.log(np.concatenate(maps.joined("rms")[~held]) + 1e-30)
        arrays |= {"units": units, "usual": [logs.mean(axis=0), logs.std(axis=0)]}
        arrays |= {"valid": read_mask(Path(maps.mask), maps.geometry.shape)} if maps.mask else {}
        card["geometry"] = maps.geometry.plain()
    write_arrays(model / ARRAYS, arrays, provenance)
    write_document(model / CARD, card | {"arrays_checksum": checksum(model / ARRAYS)}, provenance)


def gather_repeats(*, parts: list[Path], model: Path, scores: Path, provenance: Provenance) -> None:
    """Score all repeats together, and keep the first one's classifier as the model."""
    (first,) = (path for part in parts for path in part.glob(f"*/{MODEL}"))
    card = read_document(first / CARD)
    results = [read_arrays(path).values for part in parts for path in sorted(part.glob(f"*/{RESULT}"))]
    found = classification_scores((result["groups"], result["probabilities"]) for result in results)
    if "validation_loss" in results[0]:
        found["validation_loss"] = np.mean([result["validation_loss"] for result in results])
    if "selected" in results[0]:
        found["selected"] = Counter(result["selected"] for result in results)
    curves = {name: [result[name] for result in results] for name in CURVES if name in results[0]}
    content = {
        "classes": card["classes"],
        "noise": card["noise"],
        "repeats": len(results),
        "scores": found,
        "history": {name: [np.mean(rows, axis=0), np.std(rows, axis=0)] for name, rows in curves.items()},
    }
    write_document(scores, content, provenance | {"simulation": card.provenance["simulation"]})
    with atomic(model) as draft:
        shutil.copytree(first, draft)
        write_document(draft / CARD, card.values | {"scores": found}, card.provenance)
