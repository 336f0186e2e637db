import numpy as np
import pytest

from darkmap.fields.cubes import gather, smooth, voxel_positions, voxel_radii
from darkmap.io.store import Stored, read_arrays
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.settings import Targets
from darkmap.local.survey.mocks import Mocks
from darkmap.local.tuning import Tuning
from darkmap.local.validation.wiener import LinearTheory, WienerFilter


def test_the_correlations_obey_continuity_and_have_no_curl():
    k = np.geomspace(1e-3, 10, 2000)
    theory = LinearTheory(Stored({"k": k, "power": k * np.exp(-k), "growth_rate": 0.5}, {}), 10)
    r = 0.05 * np.arange(len(theory.along)) + 5e-4
    density = theory.densities(np.zeros((1, 3)), np.outer(r, (0, 0, 1)), (1.0, 1.0))[0]
    divergence = np.gradient(r**2 * theory.infall(1.0), r) / r**2
    np.testing.assert_allclose(divergence[10:-1], -50 * density[10:-1], atol=0.25 * density[0])
    np.testing.assert_allclose(np.gradient(r * theory.across, r), theory.along, atol=0.002 * theory.along[0])
    assert theory.along[0] == pytest.approx(
        50**2 / 3 * np.trapezoid(k * np.exp(-k - k**2), k) / (2 * np.pi**2), rel=1e-3
    )


def test_it_finds_a_boxs_density_and_flow(split_files, survey, linear_power):
    mocks, estimator = (
        Mocks(split_files, survey, drop_flagged=True),
        DistanceEstimator(survey, Targets(), 40, Tuning()),
    )
    wiener, near = WienerFilter(read_arrays(linear_power), estimator, 0.114), voxel_radii(16, 40) < 14
    for index in range(2):
        contrast, flow = wiener(estimator(mocks.fixed(index)))
        true = gather(smooth(mocks.truth(index), 1.6)[..., None], 40, voxel_positions(16, 40)[near])[:, 0]
        assert np.corrcoef(contrast[near], true)[0, 1] > 0.7
        assert np.std((flow - mocks.true_flow(index))[near]) < 0.6 * np.sqrt(
            np.mean(mocks.true_flow(index)[near] ** 2)
        )
