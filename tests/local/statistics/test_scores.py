import numpy as np
import pytest
from scipy.stats import sem

from darkmap.fields.cubes import smooth, voxel_radii
from darkmap.io.store import Stored, read_document
from darkmap.learn.jackknife import Jackknife
from darkmap.local.settings import Scope
from darkmap.local.statistics.accuracy import Accuracy
from darkmap.local.statistics.correlation import correlation_ks
from darkmap.local.statistics.intervals import KINDS
from darkmap.local.statistics.paper_scores import PaperScores
from darkmap.local.statistics.rescaling import Rescaling
from darkmap.local.survey.mocks import Mocks
from darkmap.local.validation.baselines import score_baselines
from darkmap.local.validation.systematics import shifts
from darkmap.local.validation.targets import judge


def test_ks_is_taken_across_cubes_at_each_separation():
    cubes = np.arange(10.0)[:, None]
    np.testing.assert_allclose(
        correlation_ks(cubes + np.array([0, 3, 20]), cubes.repeat(3, axis=1)), [0, 0.3, 1]
    )


def scope(cells, floor=0.03):
    return Scope(cube={"cells": cells, "floor": floor})


def scored(truths, predictions, side=20):
    accuracy = Accuracy(scope(truths.shape[-1], 1e-6), side)
    scorer = PaperScores(accuracy)
    for region, (truth, ours) in enumerate(zip(truths, predictions)):
        accuracy.add(region, accuracy.fields(truth), accuracy.fields(ours))
        scorer.add(region, truth, np.log10(ours), ours)
    return accuracy.results() | scorer.results()["scores"]


def test_an_error_in_the_normalisation_is_not_hidden(rng):
    truth = rng.lognormal(0, 1, (3, 16, 16, 16)).astype(np.float32)
    scores = scored(truth, 2 * truth)
    for name in ("bias", "rms_voxel", "rms_smoothed_log", "rms_log_smoothed"):
        assert scores[name] == pytest.approx(np.log10(2), rel=1e-4)
    np.testing.assert_allclose(scores["decile_true_over_predicted"], 0.5)
    np.testing.assert_allclose([scores["correlation"], scores["transfer"]], 1, rtol=1e-4)


def test_r_falls_to_a_half_where_the_noise_has_three_times_the_signals_power(rng):
    signal, noise = rng.standard_normal((2, 12, 32, 32, 32), np.float32)
    signal = smooth(signal, 1.6)  # 1 Mpc/h, so its power is exp(-k^2) times that of white noise
    ours = signal + noise * np.float32(np.sqrt(3 * np.exp(-(2.0**2))))
    assert scored(10**signal, 10**ours)["k_half"] == pytest.approx(2.0, rel=0.08)


def test_the_jackknife_of_a_mean_is_its_standard_error(rng):
    jackknife, values = Jackknife(), rng.normal(size=8)
    for region, value in enumerate(values):
        jackknife.add(region, total=value, count=1)
    report = jackknife.report(lambda sums: {"mean": sums["total"] / sums["count"]})
    assert report == pytest.approx({"mean": values.mean(), "mean_error": sem(values)})


def test_streamed_deciles_equal_sorted_ones(rng):
    predicted = rng.lognormal(0, 1, (4, 24, 24, 24)).astype(np.float32)
    truth = predicted**1.3 * rng.gamma(20, 1 / 20, predicted.shape).astype(np.float32)
    inside = voxel_radii(24, 20) < 10
    ours, true = predicted[:, inside].ravel(), truth[:, inside].ravel()
    expected = [true[part].mean() / ours[part].mean() for part in np.array_split(np.argsort(ours), 10)]
    np.testing.assert_allclose(scored(truth, predicted)["decile_true_over_predicted"], expected, rtol=5e-3)


def test_rescaling_finds_the_line_in_the_best_field(rng):
    predicted = rng.standard_normal((3, 8, 8, 8), np.float32)
    true = np.stack([2 * predicted[0] + 1, 0.5 * predicted[2], 3 - predicted[1]])
    rescaling = Rescaling(np.arange(400))
    rescaling.learn(true, predicted)
    np.testing.assert_allclose(rescaling(predicted), true, atol=1e-5)


@pytest.mark.slow  # without a survey, the Wiener filter solves for the velocity of every galaxy
def test_the_baselines_beat_a_constant(split_files, tmp_path, linear_power, provenance):
    outputs = {
        name: tmp_path / f"{name}.json" for name in ("linear_regression", "smoothed_counts", "wiener_filter")
    }
    score_baselines(
        train=split_files,
        test=split_files,
        scope=scope(32),
        linear_power=linear_power,
        provenance=provenance,
        **outputs,
    )
    mocks = Mocks(split_files, None, drop_flagged=True)
    constant = np.std([np.log10(np.maximum(mocks.truth(index), 0.03)) for index in range(len(mocks))])
    for output in outputs.values():
        scores = read_document(output)["scores"]
        assert scores["rms_voxel"] < 0.88 * constant
        assert abs(scores["bias"]) < 1e-3


def test_a_target_is_missed_by_its_worst_shell():
    coverage = {f"coverage_{level}_{kind}": [level] * 6 + [0] for level in (68, 95) for kind in KINDS}
    coverage["coverage_95_spheres"][5] = 91.9
    spectra = {"k": [1, 2, 3], "half_nyquist": 2.5, "sample_power_ratio": [1.09, 0.91, 9], "voids": [100, 80]}
    ours = {
        "mse_log_smoothed": 1,
        "k_half": 1.4,
        "decile_true_over_predicted": [1] * 10,
        "posterior": coverage | spectra,
    }
    paper = {"mse_log_smoothed": 50, "k_half": 0.5, "rescaled": {"mse_log_smoothed": 1.9, "k_half": 1}}
    rows = judge({"fiducial": ours, "linear regression": {"mse_log_smoothed": 2}, "paper": paper})
    assert len(rows) == 14
    assert [row["range"][0] for row in rows if not row["met"]] == [91.9, 0.8, 1 / 1.9, 1.4]


def test_systematics_are_signed_shifts_in_deviations():
    fiducial = {"edges": [0, 4, 8], "COARSE_COLUMN": np.ones((2, 2)), "COARSE_LOG_STD": np.full((2, 2), 0.25)}
    other = {"edges": [0, 4], "COARSE_COLUMN": np.array([[10, 0.01]])}
    np.testing.assert_allclose(shifts(Stored(fiducial, {}), Stored(other, {})), [[4, -8]])
