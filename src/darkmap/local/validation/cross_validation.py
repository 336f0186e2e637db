"""A test on the catalogue itself: withheld distances, predicted from their redshifts and each map's flow."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import healpy
import numpy as np
import pandas as pd
from astropy.table import Table
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from darkmap.fields.cubes import gather
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE, relative_flow
from darkmap.io.catalog import read_catalog
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.network.model import TrainedModel
from darkmap.local.network.predictor import Prediction
from darkmap.local.survey.observed import LOG_PER_MAGNITUDE, ObservedGalaxies, credible_errors, modulus
from darkmap.seeds import stream

FOLDS = 5
SLOWEST = 300.0  # km/s; a lower redshift says next to nothing of a modulus
SCATTER = 150.0  # km/s, of a group about any smooth flow
STEPS = 300  # along each sight line
ZERO = "zero peculiar velocity"


@dataclass(frozen=True)
class Trial:
    """The galaxies whose moduli are predicted, each with the direction and redshift of its group."""

    fold: np.ndarray
    """Of every row of the catalogue."""
    rows: np.ndarray
    group: np.ndarray
    direction: np.ndarray
    velocity: np.ndarray
    scatter: np.ndarray
    """In km/s."""


def plan_trial(catalog: Table, h: float, estimator: DistanceEstimator, rng: np.random.Generator) -> Trial:
    """Choose by positions, redshifts and apparent magnitudes alone, so that no distance leaks into the test.

    Groups that are published, or found here, are never divided between folds.
    """
    everything = ObservedGalaxies.from_catalog(catalog, h, estimator.tuning.catalog)
    blind = everything.withheld(np.ones(len(everything), bool), estimator.tuning.catalog)
    usable = blind.complete(redshifts=True) & off_plane(blind.direction, estimator.targets.latitude)
    rows = np.flatnonzero(
        usable & (blind.magnitude < estimator.targets.magnitude) & (blind.distance < estimator.side)
    )
    label, groups = estimator.group(blind[rows])
    links = [(rows, len(blind) + label)]
    if "group" in catalog.colnames:
        published = pd.factorize(np.asarray(catalog["group"]))[0]
        links.append((np.flatnonzero(published >= 0), 2 * len(blind) + published[published >= 0]))
    ends = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(ends.shape[1]), ends), (3 * len(blind),) * 2)
    count, component = connected_components(graph, directed=False)
    velocity = groups.velocity[label]
    scored = everything.measured[rows] & (velocity > SLOWEST) & (velocity < HUBBLE * estimator.side / 2)
    group = label[scored]
    return Trial(
        rng.integers(FOLDS, size=count)[component[: len(blind)]],
        rows[scored],
        np.unique(group, return_inverse=True)[1],
        groups.direction[group],
        groups.velocity[group],
        np.sqrt(SCATTER**2 + groups.velocity_variance[group]),
    )


def distances_in(flow: np.ndarray | None, side: float, trial: Trial) -> np.ndarray:
    """Return the mean of the distances at which the flow gives each redshift. A triple value is averaged."""
    steps = (np.arange(STEPS) + 0.5) * side / STEPS
    expected = HUBBLE * steps[None]
    if flow is not None:
        points = steps[:, None] * trial.direction[:, None]
        motion = gather(flow, side, points.reshape(-1, 3)).reshape(points.shape)
        expected = expected + np.einsum("psi,pi->ps", motion, trial.direction)
    misfit = ((trial.velocity[:, None] - expected) / trial.scatter[:, None]) ** 2
    weights = np.exp((misfit.min(axis=1, keepdims=True) - misfit) / 2)
    return weights @ steps / weights.sum(axis=1)


def cross_validate(
    *,
    models: list[Path],
    names: list[str],
    hs: list[float],
    catalog: Path,
    output: Path,
    seed: int,
    provenance: Provenance,
) -> None:
    """Score each model's flow, and zero peculiar velocity, on the trial of the first model's cube."""
    table, trained = read_catalog(catalog), [TrainedModel(folder) for folder in models]
    side, tuning = trained[0].method.cube.side, trained[0].card.tuning
    trial = plan_trial(
        table,
        hs[0],
        DistanceEstimator(trained[0].survey, trained[0].method.targets, side, tuning),
        stream(seed, "folds"),
    )
    predicted = {ZERO: [distances_in(None, side, trial)] * FOLDS}
    for name, model, h in zip(names, trained, hs):
        observed = ObservedGalaxies.from_catalog(table, h, own := model.card.tuning.catalog)
        for found in model.predictor()(observed.withheld(trial.fold == fold, own) for fold in range(FOLDS)):
            for label, flow in _flows(name, model, found):
                predicted.setdefault(label, []).append(distances_in(flow, model.method.cube.side, trial))
    content = score_distances(
        trial,
        np.asarray(table["dm"]),
        credible_errors(np.asarray(table["e_dm"]), tuning.catalog.least_error),
        predicted,
        names[0],
    )
    labels = {"catalog": table.meta["name"], "simulation": trained[0].provenance["simulation"]}
    write_document(output, content, provenance | labels)


def _flows(name: str, model: TrainedModel, found: Prediction) -> Iterator[tuple[str, np.ndarray]]:
    if found.flow is None or found.grouped is None:
        yield name, relative_flow(found.density, model.method.cube.side, model.card.omega_m)
    else:
        yield name, found.flow
        yield "Gaussian process", found.grouped.flow


def score_distances(
    trial: Trial, dm: np.ndarray, e_dm: np.ndarray, predicted: dict[str, list[np.ndarray]], reference: str
) -> dict[str, Any]:
    """Return chi-squared of the moduli, and of the groups' mean moduli, for distances in Mpc/h from each fold.

    Every method has the same variances. Errors come from leaving out each twelfth of the sky.
    """
    dm, own, fold = dm[trial.rows], np.maximum(e_dm[trial.rows], 0.01) ** 2, trial.fold[trial.rows]
    shared = (trial.scatter / trial.velocity / LOG_PER_MAGNITUDE) ** 2
    precision = np.bincount(trial.group, 1 / own)[trial.group]
    # Each member's weight in its group's mean, and that mean's inverse variance.
    share, certainty = 1 / own / precision, 1 / (1 / precision + shared)
    squares, hubble = [], []
    for distances in predicted.values():
        residual, offsets = np.zeros(len(dm)), []
        for index, distance in enumerate(distances):
            misses, kept = dm - modulus(distance, 1.0), fold != index
            weights = share * certainty * kept
            offsets.append(weights @ misses / max(weights.sum(), 1e-30))
            residual[~kept] = misses[~kept] - offsets[-1]
        mean = np.bincount(trial.group, share * residual)[trial.group]
        squares.append([residual**2 / (own + shared), share * certainty * mean**2])
        hubble.append(HUBBLE * 10 ** (-np.mean(offsets) / 5))
    jackknife, region = Jackknife(), healpy.vec2pix(1, *trial.direction.T)
    for pixel in np.unique(region):
        jackknife.add(pixel, squares=np.array(squares)[..., region == pixel].sum(axis=-1))

    def statistics(sums: Sums) -> dict[str, np.ndarray]:
        excess = sums["squares"] - sums["squares"][list(predicted).index(reference)]
        columns = (*sums["squares"].T, *excess.T)
        return dict(zip(("chi2_moduli", "chi2_groups", "excess_moduli", "excess_groups"), columns))

    scores = jackknife.report(statistics) | {"H0": hubble} if len(dm) else {}
    methods = {
        name: {key: column[row] for key, column in scores.items()} for row, name in enumerate(predicted)
    }
    return {"folds": FOLDS, "moduli": len(dm), "groups": len(np.unique(trial.group)), "methods": methods}
