"""Optuna's search, with one job and one folder for each trial.

A trial reads the finished ones that the workflow hands it. No file has two writers, so any shared file system is
safe, and the search is the same however its jobs are scheduled or interrupted.
"""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document, write_document
from darkmap.learn.model_files import CARD
from darkmap.multifield.settings import Method, Search, Source
from darkmap.report.tables import write_csv
from darkmap.seeds import stream
from darkmap.settings import merge

SECTIONS = {"learning_rate": "training", "weight_decay": "training", "dropout": "network", "width": "network"}

log = logging.getLogger(__name__)


def propose(method: Method, search: Search, seed: int, trial: int, earlier: Sequence[Path]) -> Method:
    """Return the settings of a trial, given the folders of those that it learns from."""
    space: dict[str, BaseDistribution] = {
        "learning_rate": FloatDistribution(1e-5, 5e-3, log=True),
        "weight_decay": FloatDistribution(1e-8, 1e-1, log=True),
        "dropout": FloatDistribution(0, 0.9),
        "width": IntDistribution(*search.widths),
    }
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    own_seed = int(stream(seed, "trial", trial).integers(2**31))
    random = trial < search.random_trials
    sampler = (
        optuna.samplers.RandomSampler(own_seed)
        if random
        else optuna.samplers.TPESampler(seed=own_seed, n_startup_trials=1)
    )
    study = optuna.create_study(sampler=sampler)
    for row in map(_outcome, earlier):
        loss = row.pop("validation_loss")
        study.add_trial(optuna.trial.create_trial(params=row, distributions=space, value=loss))
    chosen = study.ask(space).params
    return Method(
        **merge(method.plain(), *({SECTIONS[name]: {name: value}} for name, value in chosen.items()))
    )


def run_trial(
    *,
    sources: list[Source],
    method: Method,
    search: Search,
    seed: int,
    trial: int,
    earlier: list[Path],
    output: Path,
    provenance: Provenance,
) -> None:
    """Train, or resume, one trial. One that diverges is recorded, and the search goes on."""
    from darkmap.learn.training import DivergedError
    from darkmap.multifield.training import train_model

    method = propose(method, search, seed, trial, earlier)
    try:
        train_model(sources=sources, method=method, seed=seed, output=output, provenance=provenance)
    except DivergedError as error:
        log.info("%s", error)
        write_document(output / CARD, {"settings": method.plain(), "validation_loss": None}, provenance)


def choose_trial(*, trials: list[Path], output: Path) -> None:
    """Copy the trial with the least validation loss, and list all of them in its trials.csv."""
    rows = [{"trial": number} | _outcome(folder) for number, folder in enumerate(trials)]
    best = min(rows, key=lambda row: row["validation_loss"])
    if best["validation_loss"] == float("inf"):
        raise InputError(
            f"Every trial in {trials[0].parent} diverged. Raise search.trials, or set training.clip_norm."
        )
    with atomic(output) as draft:
        shutil.copytree(trials[int(best["trial"])], draft)
        write_csv(draft / "trials.csv", rows, read_document(draft / CARD).provenance)


def _outcome(folder: Path) -> dict[str, float]:
    card = read_document(folder / CARD)
    loss = float("inf") if card["validation_loss"] is None else card["validation_loss"]
    return {name: card["settings"][section][name] for name, section in SECTIONS.items()} | {
        "validation_loss": loss
    }
