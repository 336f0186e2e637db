"""Whether a model holds for other catalogues, on the test cubes of its run: surveys.py RUN CUBES CASE..."""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from darkmap.fields.cubes import sphere_weights
from darkmap.io.store import read_document, write_document
from darkmap.learn.model_files import CARD
from darkmap.local.network.card import CARD_FORMAT
from darkmap.local.network.model import TrainedModel
from darkmap.local.network.sample_scores import OUTER, SampleScores
from darkmap.local.outer.card import OUTER_FOLDER, read_outer_card
from darkmap.local.outer.mocks import choose_observers
from darkmap.local.settings import FEWEST_SAMPLES
from darkmap.local.statistics.guard import mismatches, statistics
from darkmap.local.statistics.intervals import headline_coverage
from darkmap.local.validation.outer_scores import score_outer

run, cubes = Path(sys.argv[1]), int(sys.argv[2])
model, box = TrainedModel(run / "local/models/fiducial"), run / "simulations/test"
test = model.card.mocks(
    [box / "galaxies.h5", box / "grid_cic_0.625.h5", run / "local/subcubes/fiducial/test.h5"]
)
predictor, survey = model.predictor(), model.survey
SURVEYS = {
    "no_parent": survey.alone,
    # Within 2,500 km/s, the precise moduli of Cosmicflows-4 have smaller errors and the others larger ones.
    "like_cf4": survey.changed(distances=1.5, errors=(0.8, 1.3)),
    "deeper_no_parent": survey.alone.changed(depth=0.5, errors=(0.8, 1.3)),
}
ADDED, ADDED_ERROR, ADDED_WITHIN = 30, 0.1, 15.0  # distances, mag and Mpc/h


def coverage(case: str) -> None:
    mocks = test.following(SURVEYS[case])
    refused = 0
    for seen in map(mocks.fixed, range(len(mocks))):
        estimator = predictor.channels.estimator.suited(seen)
        refused += bool(
            mismatches(statistics(seen, estimator), model.card.ranges_for(estimator), mocks.side, case)
        )
    scores = SampleScores(predictor, mocks, {})
    list(scores.scored(predictor(map(mocks.fixed, range(cubes)))))
    print(
        case,
        f"refused {refused} of {len(mocks)}",
        headline_coverage(scores.scores[OUTER].results(), f"{cubes} cubes"),
    )


def stability() -> None:
    """Count the spheres, anywhere and about galaxies, whose median leaves its earlier 95% interval."""
    shares = []
    for index in range(cubes):
        exact = test.listed(index, test.symmetry(index), rng := test.rng(index))
        before = survey.measure(exact, rng)
        bare = (
            ~before.measured
            & (exact.distance < ADDED_WITHIN)
            & (exact.magnitude < model.method.targets.magnitude)
        )
        new = np.isin(np.arange(len(exact)), rng.choice(np.flatnonzero(bare), ADDED, replace=False))
        after = before.moved(
            np.where(new, exact.distance * 10 ** (rng.normal(0, ADDED_ERROR, len(new)) / 5), before.distance)
        )
        after = replace(after, error=np.where(new, ADDED_ERROR, before.error))
        centres = [rng.uniform(-18, 18, (2000, 3)), exact.position[exact.distance < 18]]
        spheres = [
            sphere_weights(test.cells, test.side, points, radius) for points in centres for radius in (1, 2)
        ]
        old, now = (
            np.array(
                [
                    cube.ravel()
                    for cube, _ in predictor.samples(found, [test.rng(index, name)] * FEWEST_SAMPLES)
                ]
            ).T
            for found, name in zip(predictor([before, after]), ("before", "after"))
        )
        pairs = ((one @ old, np.median(one @ now, axis=1)) for one in spheres)
        shares.append(
            [np.mean((median < drawn.min(axis=1)) | (median > drawn.max(axis=1))) for drawn, median in pairs]
        )
    print("per cent that leave (1 and 2 Mpc/h anywhere, then about galaxies):", 100 * np.mean(shares, axis=0))


def outer() -> None:
    """Score the outer level where distances are twice as many, and the imprecise ones worse, as in Cosmicflows-4."""
    card, made = read_outer_card(model.folder / OUTER_FOLDER)
    large, grid = (
        run / "simulations/outer_test",
        f"grid_cic_{card.settings.cube.side / card.settings.cube.cells}.h5",
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(model.folder / OUTER_FOLDER, Path(scratch, "model")))
        changed = card.survey.changed(np.array([[1.5], [1], [2.5], [2]]), np.array([0.8, 1.1, 1.1, 1]))
        write_document(folder / CARD, card.plain() | {"survey": changed.plain()}, made, CARD_FORMAT)
        files = [large / "galaxies.h5", large / grid, folder / "observers.h5"]
        cells = card.settings.cube.cells
        choose_observers(
            grid=files[1], output=files[2], count=cubes, cells=cells, split="test", seed=2, provenance=made
        )
        score_outer(model=folder, validation=files, test=files, output=folder / "scores.json", provenance={})
        found = read_document(folder / "scores.json")
    print("outer", found["coverage"], {name: np.ravel(value)[0] for name, value in found["scores"].items()})


for case in sys.argv[3:] or [*SURVEYS, "stability", "outer"]:
    coverage(case) if case in SURVEYS else {"stability": stability, "outer": outer}[case]()
