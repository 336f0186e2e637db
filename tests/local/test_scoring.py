import numpy as np
import pytest
from scipy.stats import ks_2samp

from darkmap.fields.cubes import voxel_radii
from darkmap.io.store import Stored, read_document
from darkmap.local.baseline import score_baseline
from darkmap.local.correlation import correlation_ks
from darkmap.local.mocks import Mocks
from darkmap.local.scoring import Scorer
from darkmap.local.settings import Targets
from darkmap.local.systematics import shifts


def test_ks_equals_scipy(rng):
    first, second = rng.normal(0, 1, (30, 4)).round(1), rng.normal(0.5, 1, (41, 4)).round(1)
    np.testing.assert_allclose(correlation_ks(first, second), ks_2samp(first, second).statistic)


def test_an_error_in_the_normalisation_is_not_hidden(rng):
    scorer = Scorer(16, 20, 1e-6)
    for truth in rng.lognormal(0, 1, (3, 16, 16, 16)).astype(np.float32):
        scorer.add(truth, np.log10(2 * truth), 2 * truth)
    scores = scorer.results()["scores"]
    for name in ("bias", "rms_voxel", "rms_smoothed_log", "rms_log_smoothed"):
        assert scores[name] == pytest.approx(np.log10(2), rel=1e-4)
    np.testing.assert_allclose(scores["decile_true_over_predicted"], 0.5)


def test_streamed_deciles_equal_sorted_ones(rng):
    predicted = rng.lognormal(0, 1, (4, 24, 24, 24)).astype(np.float32)
    truth = predicted**1.3 * rng.gamma(20, 1 / 20, predicted.shape).astype(np.float32)
    scorer = Scorer(24, 20, 0.01)
    for true, ours in zip(truth, predicted):
        scorer.add(true, np.log10(ours), ours)
    inside = voxel_radii(24, 20) < 10
    ours, true = predicted[:, inside].ravel(), truth[:, inside].ravel()
    expected = [true[part].mean() / ours[part].mean() for part in np.array_split(np.argsort(ours), 10)]
    np.testing.assert_allclose(scorer.results()["scores"]["decile_true_over_predicted"], expected, rtol=5e-3)


def test_smoothed_counts_beat_a_constant(split_files, tmp_path, provenance):
    output = tmp_path / "scores.json"
    score_baseline(
        train=split_files,
        test=split_files,
        output=output,
        targets=Targets(),
        floor=0.03,
        provenance=provenance,
    )
    mocks = Mocks(split_files, None, drop_flagged=True)
    constant = np.std([np.log10(np.maximum(mocks.truth(index), 0.03)) for index in range(len(mocks))])
    scores = read_document(output)["scores"]
    assert scores["rms_voxel"] < 0.85 * constant
    assert abs(scores["bias"]) < 1e-3


def test_systematics_are_signed_shifts_in_deviations():
    fiducial = {"edges": [0, 4, 8], "COARSE_COLUMN": np.ones((2, 2)), "COARSE_LOG_STD": np.full((2, 2), 0.25)}
    other = {"edges": [0, 4], "COARSE_COLUMN": np.array([[10, 0.01]])}
    np.testing.assert_allclose(shifts(Stored(fiducial, {}), Stored(other, {})), [[4, -8]])
