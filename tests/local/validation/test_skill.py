"""A briefly trained network, on a box that it has never seen."""

import numpy as np
import pytest

from darkmap.io.store import read_document
from darkmap.local.features.survey_model import model_survey
from darkmap.local.network.calibration import calibrate_model
from darkmap.local.network.training import train_network
from darkmap.local.settings import Scope
from darkmap.local.validation.baselines import score_baselines
from darkmap.local.validation.null_tests import score_nulls


@pytest.mark.slow
def test_it_beats_smoothed_counts_and_finds_nothing_in_a_shuffled_sky(
    method, split_files, training_files, linear_power, tmp_path, provenance
):
    brief = method(network={"depth": 3, "posterior": False}, training={"epochs": 1, "steps_per_epoch": 500})
    survey, training, model = tmp_path / "survey.json", tmp_path / "training", tmp_path / "model"
    splits = {"train": training_files, "provenance": provenance}
    model_survey(galaxies=training_files[0], output=survey, provenance=provenance)
    train_network(output=training, validation=split_files, method=brief, seed=1, survey=survey, **splits)
    calibrate_model(training=training, validation=split_files, output=model, h=0.75, cubes=0, **splits)
    score_nulls(model=model, test=split_files, output=tmp_path / "nulls.json", provenance=provenance)
    baselines = {
        name: tmp_path / f"{name}.json" for name in ("linear_regression", "smoothed_counts", "wiener_filter")
    }
    score_baselines(
        test=split_files,
        scope=Scope(cube=brief.cube),
        survey=survey,
        linear_power=linear_power,
        **baselines,
        **splits,
    )

    nulls, counts = (
        read_document(tmp_path / "nulls.json"),
        read_document(baselines["smoothed_counts"])["scores"],
    )
    assert nulls["unchanged"]["mse_log_smoothed"] < 0.95 * counts["mse_log_smoothed"]
    assert np.mean(nulls["unchanged"]["correlation"][:4]) > 0.7
    assert abs(np.mean(nulls["shuffled sky"]["correlation"])) < 0.1
