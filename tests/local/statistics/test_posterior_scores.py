from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

from darkmap.fields.cubes import smooth
from darkmap.local.settings import Scope
from darkmap.local.statistics.intervals import intervals, share_covered
from darkmap.local.statistics.posterior_scores import PosteriorScores

NO_GROUPS = SimpleNamespace(position=np.zeros((0, 3)), group=np.zeros(0, int), halo_mass=np.zeros(0))


@pytest.mark.parametrize("count", [39, 200])
def test_intervals_hold_a_further_draw_as_often_as_they_say(rng, count):
    truth, *samples = rng.lognormal(0, 1, (count + 1, 40_000))
    bounds = intervals(np.array(samples))
    for level, by_rank in zip((68, 95), share_covered(truth, np.array(samples))):
        inside = (bounds[f"lower_{level}"] < truth) & (truth < bounds[f"upper_{level}"])
        assert (100 * inside.mean(), 100 * by_rank.mean()) == pytest.approx((level, level), abs=0.7)
    np.testing.assert_allclose(bounds["median"], np.median(samples, axis=0))


def test_ties_at_a_floor_neither_raise_nor_lower_the_coverage(rng):
    values = np.maximum(rng.normal(size=(40, 40_000)), 0.5)
    assert np.mean(share_covered(values[0], values[1:]), axis=1) == pytest.approx([0.68, 0.95], abs=0.005)


@pytest.mark.parametrize("width", [1.0, 0.5])
def test_calibration_passes_a_true_posterior_and_exposes_a_narrow_one(rng, width):
    calibration, scale = PosteriorScores(Scope(cube={"cells": 16}), 20), np.float32([1] + [width] * 39)
    for region in range(16):
        deviates = smooth(rng.standard_normal((40, 16, 16, 16), np.float32), 0.6, norm=2)
        flows = rng.standard_normal((40, 8, 8, 8, 3), np.float32) * scale.reshape(-1, 1, 1, 1, 1)
        densities = 1 + 0.05 * deviates * scale.reshape(-1, 1, 1, 1)
        calibration.jackknife.add(
            region % 8, **calibration.measure(densities, flows, (np.ones_like(deviates[0]), 20), NO_GROUPS)
        )
    results = calibration.results()
    expected = 100 * (2 * norm.cdf(width * norm.ppf(0.84)) - 1)
    for kind in (
        "voxels",
        "spheres",
        "sky_pixels",
        "decay_pixels",
        "annihilation_pixels",
        "radial_velocities",
        "corner_velocities",
    ):
        assert results[f"coverage_68_{kind}"][0] == pytest.approx(expected, abs=3.5)
    np.testing.assert_allclose(results["sample_power_ratio"][2:], width**2, rtol=0.15)
    assert results["flow_rms_residual"][0] == pytest.approx(1, rel=0.03)
    assert results["mass_true_over_predicted"][0] == pytest.approx(1, abs=0.01)
