import numpy as np
import pytest

from darkmap.fields.cubes import voxel_positions
from darkmap.io.catalog import read_catalog
from darkmap.local.features.channels import Channels, Encoding
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.settings import Targets
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.tuning import Tuning
from darkmap.local.validation.cross_validation import FOLDS, Trial, distances_in, plan_trial, score_distances


def test_the_true_flow_has_unit_chi_squared_and_gives_the_hubble_constant(rng):
    count, bulk = 4000, np.float32([250, 0, -100])
    direction = rng.normal(size=(count, 3))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    distance, rows = rng.uniform(12, 18, count), np.arange(count)
    velocity = 100 * distance + direction @ bulk + rng.normal(0, 150, count)
    dm = 5 * np.log10(distance / 0.7) + 25 + rng.normal(0, 0.2, count)
    trial = Trial(rows % FOLDS, rows, rows, direction, velocity, np.full(count, 150.0))
    flows = {"true": bulk + np.float32(0 * voxel_positions(8, 40)), "zero": None}
    predicted = {name: [distances_in(flow, 40.0, trial)] * FOLDS for name, flow in flows.items()}
    np.testing.assert_allclose(predicted["true"][0], (velocity - direction @ bulk) / 100, atol=1e-3)

    true, zero = score_distances(trial, dm, np.full(count, 0.2), predicted, "true")["methods"].values()

    assert true["chi2_moduli"] == pytest.approx(count, rel=0.08)
    assert true["chi2_groups"] == pytest.approx(true["chi2_moduli"])
    assert true["H0"] == pytest.approx(70, rel=0.02)
    assert zero["excess_moduli"] > 3 * zero["excess_moduli_error"] > 0


def test_a_withheld_distance_reaches_neither_the_trial_nor_the_network(
    cf3, kt2017, parent_survey, method, rng
):
    table, estimator = (
        read_catalog(cf3, redshifts=kt2017),
        DistanceEstimator(parent_survey, Targets(), 40, Tuning()),
    )
    trial = plan_trial(table, 0.75, estimator, np.random.default_rng(1))
    changed, withheld = table.copy(), trial.fold == 2
    changed["dm"][withheld] += rng.normal(0, 1, withheld.sum())
    changed["e_dm"][withheld] *= 2

    for name, value in vars(plan_trial(changed, 0.75, estimator, np.random.default_rng(1))).items():
        np.testing.assert_allclose(value, getattr(trial, name))
    channels = Channels(Encoding.default(method(), parent_survey))
    first, second = (
        channels(ObservedGalaxies.from_catalog(one, 0.75).withheld(withheld)) for one in (table, changed)
    )
    for name, array in first.arrays.items():
        np.testing.assert_allclose(second.arrays[name], array, atol=1e-4)
    folds = table.to_pandas().assign(fold=trial.fold).groupby("group")["fold"].nunique()
    assert len(folds) > 5000
    assert (folds == 1).all()
    assert len(trial.rows) > 1200
