"""What each use of the data is worth on validation cubes: ablations.py results/validation ABLATION..."""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

from darkmap.io.provenance import record
from darkmap.io.store import read_document, write_document
from darkmap.local.features import group_distances
from darkmap.local.network.calibration import calibrate_model
from darkmap.local.network.training import train_network
from darkmap.local.settings import Method
from darkmap.local.survey.selection_function import Survey, read_survey
from darkmap.local.validation.evaluation import score_model

METHOD = Method(network={"posterior": False}, training={"epochs": 1, "steps_per_epoch": 600})
REPLACED = {
    "nothing": {},
    "parent": {},
    "groups": {"find_groups": lambda direction, *_: np.arange(len(direction))},
    "luminosity": {"DistanceEstimator._light": lambda _, seen: np.full(len(seen), 0.5)},
    "flow": {"fit_flow": lambda *_: np.zeros((2, 2, 2, 3), np.float32)},
}


def score_without(run: Path, ablation: str, scratch: Path) -> dict:
    train, validation = (
        [run / f"simulations/{split}/{name}" for name in ("galaxies.h5", "grid_cic_0.625.h5")]
        + [run / f"local/subcubes/fiducial/{split}.h5"]
        for split in ("train", "validation")
    )
    survey, model, scores = run / "local/survey.json", scratch / "model", scratch / "scores.json"
    if ablation == "parent":
        alone = Survey.like_cf3(read_survey(survey)[0].luminosity_function)
        write_document(
            survey := scratch / "survey.json", {"survey": alone.plain()}, {"catalog": "Cosmicflows-3"}
        )
    common = {"validation": validation, "provenance": record({}, [])}
    with ExitStack() as stack:
        for name, replacement in REPLACED[ablation].items():
            stack.enter_context(patch(f"{group_distances.__name__}.{name}", replacement))
        train_network(
            train=train, output=scratch / "training", method=METHOD, seed=1, survey=survey, **common
        )
        calibrate_model(training=scratch / "training", train=train, output=model, h=0.75, cubes=0, **common)
        score_model(
            model=model,
            test=validation,
            output=scores,
            example=scratch / "x.h5",
            drop_flagged=True,
            sampled_cubes=0,
            survey=survey,
            **common,
        )
    return read_document(scores)["scores"]


for ablation in sys.argv[2:] or REPLACED:
    with tempfile.TemporaryDirectory() as scratch:
        found = score_without(Path(sys.argv[1]), ablation, Path(scratch))
    print(f"without {ablation}: MSE {found['mse_log_smoothed']:.4f}, k at r = 0.5 {found['k_half']:.2f}")
