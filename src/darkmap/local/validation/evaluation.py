"""A trained model's scores on test cubes."""

from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.cubes import PLANES, gather, scatter, slab, voxel_positions
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import read_arrays, write_arrays, write_document
from darkmap.local.network.model import TrainedModel
from darkmap.local.network.sample_scores import OUTER, SampleScores
from darkmap.local.settings import Targets
from darkmap.local.statistics.accuracy import Accuracy
from darkmap.local.statistics.paper_scores import PaperScores
from darkmap.local.statistics.rescaling import Rescaling
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.selection_function import read_survey
from darkmap.progress import progress

THICKNESS = 5.0  # Mpc/h, of the example's slabs


def score_model(
    *,
    model: Path,
    validation: list[Path],
    test: list[Path],
    output: Path,
    example: Path,
    drop_flagged: bool,
    sampled_cubes: int,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Score on mocks that follow `survey` or, without one, on complete and exact catalogues.

    The samples are scored on the first cubes, and so are the inner levels whose grids follow the other `test` files.
    """
    trained = TrainedModel(model)
    observing, catalog = read_survey(survey)
    mocks = Mocks(test, observing, drop_flagged=drop_flagged)
    method, predictor = trained.method, trained.predictor(mocks.side)
    accuracy, rescaled, of_samples, of_network = (Accuracy(method, mocks.side) for _ in range(4))
    scorer, sampled, fitted = PaperScores(accuracy), None, []
    if method.network.posterior:
        grids = zip(trained.card.levels.items(), map(read_arrays, test[3:]))
        levels = {
            name: trained.level(name, grid["voxel"] * level.settings.cube.cells)
            for (name, level), grid in grids
        }
        sampled = SampleScores(predictor, mocks, levels)
    rescaling = None
    if method.network.architecture == "paper":
        rescaling = _fit_rescaling(trained, Mocks(validation, observing, drop_flagged=drop_flagged))
    predictions = predictor(map(mocks.fixed, range(len(mocks))))
    first = min(sampled_cubes, len(mocks)) if sampled else 0
    cubes = chain(
        progress(sampled.scored(islice(predictions, first)), "sampled cubes", first) if sampled else (),
        progress(zip(predictions, repeat(None)), "test cubes", len(mocks), done=first),
    )
    for index, (found, drawn) in enumerate(cubes):
        region, truth = mocks.region(index), mocks.truth(index)
        true, predicted = accuracy.fields(truth), accuracy.fields(found.density, found.log_density)
        if drawn is not None:
            of_samples.add(region, true, drawn)
            of_network.add(region, true, predicted)
        if found.flow is not None and found.grouped:
            nodes = voxel_positions(len(found.flow), mocks.side)
            process = gather(found.grouped.flow, mocks.side, nodes.reshape(-1, 3)).reshape(nodes.shape)
            accuracy.add_flow(region, flow := mocks.true_flow(index), found.flow)
            fitted.append(np.mean((process - flow)[accuracy.flow_sphere] ** 2))
        accuracy.add(region, true, predicted)
        scorer.add(region, truth, found.log_density, found.density)
        if rescaling:
            rescaled.add(region, true, rescaling(predicted))
        if index == 0:
            slices = _example(mocks, method.targets, found.density)
    results = scorer.results()
    results["scores"] |= accuracy.results() | {"observer_separation": mocks.subcubes["separation"]}
    if rescaling:
        results["scores"]["rescaled"] = rescaled.results() | {"fits": rescaling.fits}
    if sampled:
        posteriors = {name: scores.results() for name, scores in sampled.scores.items()}
        results["scores"] |= {"posterior": posteriors.pop(OUTER), "levels": posteriors}
        results["scores"] |= {"sampled": {"samples": of_samples.results(), "network": of_network.results()}}
        results["scores"]["fitted_flow_rms_residual"] = np.sqrt(np.mean(fitted))
    labels = {"catalog": catalog, "simulation": trained.provenance["simulation"], "test": mocks.simulation}
    labels["training"] = lineage(trained.provenance)
    write_document(output, results, provenance | labels)
    write_arrays(example, slices, provenance | labels)


def _fit_rescaling(trained: TrainedModel, mocks: Mocks) -> Rescaling:
    accuracy = Accuracy(trained.method, mocks.side)
    rescaling = Rescaling(accuracy.sphere)
    for index, found in enumerate(trained.predictor(mocks.side)(map(mocks.fixed, range(len(mocks))))):
        rescaling.learn(
            accuracy.fields(mocks.truth(index)), accuracy.fields(found.density, found.log_density)
        )
    return rescaling


def _example(mocks: Mocks, targets: Targets, density: np.ndarray) -> dict[str, Any]:
    """Return slabs through the first test cube: its galaxies, their mean velocity, the truth and the prediction."""
    seen, truth = mocks.fixed(0).selected(targets, mocks.side), mocks.truth(0)
    counts, motion = np.zeros((2, *truth.shape), np.float32)
    for cube, weights in ((counts, np.ones(len(seen))), (motion, seen.peculiar_velocity)):
        scatter(cube, mocks.side, seen.position, weights, False)
    cubes = {"counts": counts, "velocity": motion, "truth": truth, "density": density}
    slabs = {
        name: np.array([slab(cube, mocks.side, plane, THICKNESS) for plane in PLANES])
        for name, cube in cubes.items()
    }
    slabs["velocity"] /= np.where(slabs["counts"] > 0, slabs["counts"], np.nan)
    slabs["counts"] *= THICKNESS * mocks.cells / mocks.side
    return {**slabs, "side": mocks.side, "thickness": THICKNESS}
