from dataclasses import replace

import numpy as np
import pytest
from scipy import fft
from scipy.stats import gamma

from darkmap.errors import InputError
from darkmap.fields.cubes import voxel_positions
from darkmap.fields.frames import angles, to_galactic
from darkmap.fields.redshifts import comoving_distance
from darkmap.local.outer.linear import GalaxyFilter, flow_of
from darkmap.local.outer.motion import predicted_motion
from darkmap.local.outer.selection import MAGNITUDES, OuterSurvey
from darkmap.local.outer.tuning import LinearTuning


@pytest.mark.parametrize("extra", [0, 4000])
def test_the_luminosity_function_is_found_whatever_the_density(even_sky, extra):
    survey = OuterSurvey.fitted(even_sky(extra=extra), "even")
    true = (0.012 + extra / (4 / 3 * np.pi * 155**3)) * gamma(0.6).sf(10 ** (-0.4 * (MAGNITUDES + 23.4)))
    assert survey.limit == 11.75
    np.testing.assert_allclose(
        np.array(survey.brighter)[MAGNITUDES > -24.3], true[MAGNITUDES > -24.3], rtol=0.08
    )


def test_a_survey_that_is_cut_short_or_thinned_is_refused(even_sky):
    sample = even_sky()
    survey = OuterSurvey.fitted(sample, "even")
    survey.require_like(sample[np.arange(len(sample)) % 10 > 0], "most", "the model")
    with pytest.raises(InputError, match=r"half has 0\.\d+ times as many galaxies"):
        survey.require_like(sample[::2], "half", "the model")
    with pytest.raises(InputError, match="row limit"):
        OuterSurvey.fitted(sample[angles(to_galactic(sample.direction))[0] < 300], "cut")
    with pytest.raises(InputError, match="0 distances"):
        OuterSurvey.fitted(replace(sample, modulus=np.nan * sample.modulus), "bare")


def test_a_plane_wave_has_its_linear_flow():
    x, k = voxel_positions(16, 200)[..., 0], 2 * np.pi / 100
    flow = flow_of(fft.rfftn(np.cos(k * x)), 200)
    np.testing.assert_allclose(flow, np.stack([-100 / k * np.sin(k * x), 0 * x, 0 * x], -1), atol=0.01)


def test_the_filter_solves_the_wiener_equation(rng):
    solver = GalaxyFilter(LinearTuning(cells=8, steps=30, stochasticity=0))
    points, volumes = rng.uniform(-90, 90, (200, 3)), rng.uniform(0, 2e5, 200)
    noise = rng.uniform(1e3, 1e4, (8, 8, 8))
    found = fft.irfftn(solver.root * solver(points, volumes, noise, np.zeros((8, 8, 5), np.complex64)))
    signal = fft.irfftn(
        solver.root**2 * fft.rfftn(np.eye(512).reshape(512, 8, 8, 8), axes=(1, 2, 3)), axes=(1, 2, 3)
    )
    signal, excess = signal.reshape(512, 512), solver._assigned(points, volumes / solver.volume) - solver.open
    expected = np.linalg.solve(
        np.eye(512) + signal * (solver.open / noise).ravel(), signal @ (excess / noise).ravel()
    )
    np.testing.assert_allclose(found.ravel(), expected, atol=2e-3 * expected.std())


def test_a_bulk_flow_and_h0_are_found_and_the_zero_point_changes_no_velocity(even_sky, reconstructor, rng):
    sample, points = even_sky(bulk=(200, 0, -100)), rng.uniform(-50, 50, (500, 3))
    found, shifted = reconstructor(sample), reconstructor(replace(sample, modulus=sample.modulus + 0.2))
    np.testing.assert_allclose(found.flow(points).mean(axis=0), (200, 0, -100), atol=35)
    assert found.hubble == pytest.approx(70, abs=0.5)
    assert shifted.hubble == pytest.approx(found.hubble / 10**0.04, rel=1e-4)
    np.testing.assert_allclose(shifted.flow(points), found.flow(points), atol=0.5)


def test_one_wrong_distance_moves_no_flow(even_sky, reconstructor):
    sample = even_sky()
    row = np.flatnonzero(np.isfinite(sample.modulus) & (abs(comoving_distance(sample.redshift) - 40) < 5))[0]
    wrong = replace(sample, modulus=sample.modulus - 3 * (np.arange(len(sample)) == row))
    place = 40 * sample.direction[[row]]
    np.testing.assert_allclose(reconstructor(wrong).flow(place), reconstructor(sample).flow(place), atol=25)


def test_an_observer_that_moves_through_a_still_universe_finds_its_motion(even_sky, reconstructor):
    motion = np.array([-300.0, 300, -350])
    np.testing.assert_allclose(predicted_motion(reconstructor, even_sky(), motion), motion, atol=45)
