"""A trained model's scores on test cubes."""

from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.cubes import PLANES, scatter, slab
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import write_arrays, write_document
from darkmap.local.mocks import Mocks
from darkmap.local.model import TrainedModel
from darkmap.local.scoring import Scorer
from darkmap.local.settings import Targets
from darkmap.local.survey import read_survey
from darkmap.progress import progress

THICKNESS = 5.0  # Mpc/h, of the example's slabs


def score_model(
    *,
    model: Path,
    test: list[Path],
    output: Path,
    example: Path,
    drop_flagged: bool,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Score on mocks that follow `survey` or, without one, on complete and exact catalogues."""
    trained = TrainedModel(model)
    observing, catalog = read_survey(survey)
    mocks = Mocks(test, observing, drop_flagged=drop_flagged)
    scorer = Scorer(mocks.cells, mocks.side, trained.method.cube.floor)
    cubes = trained.predict((mocks.fixed(index)[0] for index in range(len(mocks))), mocks.side)
    for index, (log_density, density) in enumerate(progress(cubes, "test cubes", len(mocks))):
        scorer.add(mocks.truth(index), log_density, density)
        if index == 0:
            slices = _example(mocks, trained.method.targets, density)
    labels = {
        "catalog": catalog,
        "simulation": trained.card.provenance["simulation"],
        "test": mocks.simulation,
    }
    labels["training"] = lineage(trained.card.provenance)
    write_document(output, scorer.results(), provenance | labels)
    write_arrays(example, slices, provenance | labels)


def _example(mocks: Mocks, targets: Targets, density: np.ndarray) -> dict[str, Any]:
    """Return slabs through the first test cube: its galaxies, their mean velocity, the truth and the prediction."""
    seen, truth = mocks.fixed(0)
    seen = seen.selected(targets, mocks.side)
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
