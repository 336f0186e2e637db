from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from darkmap.fields.frames import off_plane
from darkmap.io.catalog import read_catalog
from darkmap.local.features.survey_model import with_parent
from darkmap.local.settings import Targets
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.selection_fit import fit_ceiling, fit_selection, luminosity_function
from darkmap.local.survey.selection_function import (
    CF3_ERRORS,
    MAGNITUDES,
    Completeness,
    Survey,
    measurement_terms,
)
from darkmap.simulate.abundance import GALAXY_DENSITY, magnitude_at

LUMINOSITY = luminosity_function(magnitude_at((np.arange(round(GALAXY_DENSITY * 1e6)) + 0.5) / 1e6), 1e6)
NORTH = np.array([0.0, 1, 0])
TRUE = Survey(h=0.75, midpoint=13.0, width=0.7, errors=CF3_ERRORS, luminosity_function=LUMINOSITY)


def catalogue(rng, overdensity):
    """A uniform universe, three times as rich as ours, with extra galaxies in a Gaussian of 7 Mpc/h."""
    density = 3 * GALAXY_DENSITY
    uniform = rng.uniform(-40, 40, (round(density * 80**3), 3))
    centre = rng.normal(0, 7, (round(overdensity * density * (2 * np.pi * 49) ** 1.5), 3))
    position = np.concatenate([uniform, centre])
    distance = np.linalg.norm(position, axis=1)
    magnitude = magnitude_at(rng.uniform(0, GALAXY_DENSITY, len(distance)))
    apparent = magnitude + 5 * np.log10(distance / 0.75) + 25
    every = ObservedGalaxies(
        position / distance[:, None], distance, 0 * distance, 100 * distance, magnitude, distance
    )
    seen = every[rng.random(len(distance)) < 1 / (1 + np.exp((apparent - 13) / 0.7))]
    return replace(seen, error=TRUE.draw_errors(seen.distance, rng)).perturbed(rng).selected(Targets(), 40)


@pytest.mark.parametrize("overdensity", [0, 4])
def test_an_overdense_centre_is_not_taken_for_selection(rng, overdensity):
    seen = catalogue(rng, overdensity)
    fitted = fit_selection(seen, LUMINOSITY, h=0.75, limit=-15)
    radii = np.array([4.0, 10, 20])
    np.testing.assert_allclose(
        Completeness(fitted, -15)(radii, NORTH), Completeness(TRUE, -15)(radii, NORTH), rtol=0.12
    )

    near = seen.distance[seen.distance < 6]
    recovered = np.sum(1 / Completeness(fitted, -15)(near, NORTH)) / (
        3 * 0.1145 * 4 / 3 * np.pi * 6**3 * (1 - np.sin(np.radians(10)))
    )
    assert recovered == pytest.approx(1 + 0.806 * overdensity, rel=0.15)  # the Gaussian's mean within 6 Mpc/h


def test_completeness_is_the_detected_share_of_the_bright_galaxies(rng):
    magnitude = magnitude_at(rng.uniform(0, GALAXY_DENSITY, 200_000))
    expected = TRUE.selection_probability(magnitude[magnitude < -16], np.float64(15), NORTH).mean()
    assert Completeness(TRUE, -16)(np.array([15.0]), NORTH)[0] == pytest.approx(expected, rel=0.01)
    assert len(LUMINOSITY) == len(MAGNITUDES)


def test_the_mock_catalogue_has_the_fit_to_the_real_one(cf3):
    seen = ObservedGalaxies.from_catalog(read_catalog(cf3), 0.75).selected(Targets(), 40)
    fitted, built_in = fit_selection(seen, LUMINOSITY, h=0.75, limit=-15), Survey.like_cf3(LUMINOSITY)
    assert (fitted.midpoint, fitted.width) == pytest.approx((built_in.midpoint, built_in.width), abs=0.01)
    assert fitted.errors == built_in.errors
    every = ObservedGalaxies.from_catalog(read_catalog(cf3), 0.75)
    assert fit_ceiling(every, fitted, Targets(), 40).ceiling == pytest.approx(built_in.ceiling, abs=0.01)


def test_the_ceiling_is_the_share_of_bright_galaxies_that_the_parent_says_have_a_distance(cf3, kt2017):
    every = ObservedGalaxies.from_catalog(read_catalog(cf3, redshifts=kt2017), 0.75)
    apparent = every.magnitude + 5 * np.log10(every.distance / 0.75) + 25
    bright = every[
        (apparent < 12.5) & (every.velocity > 1000) & (every.velocity < 2800) & off_plane(every.direction, 10)
    ]
    listed = Survey.like_cf3(LUMINOSITY).selection_probability(
        bright.magnitude, bright.distance, bright.direction
    )
    assert listed.mean() == pytest.approx(bright.measured.mean(), abs=0.15)


def test_the_parents_selection_is_recovered_from_a_mock(split_files, parent_survey):
    mocks, radii = Mocks(split_files, parent_survey, drop_flagged=True), np.array([6.0, 12, 18])
    terms, shares = measurement_terms(np.array([11.0, 13, 15]), np.array([12.0, 12, 12])), []
    for seen in map(mocks.fixed, range(2)):
        alone = fit_selection(
            seen.selected(Targets(), 40), parent_survey.luminosity_function, h=0.75, limit=-15
        )
        fitted = with_parent(seen, alone, Targets(), 40)
        for direction in (NORTH, np.array([0.0, -0.6, 0.8])):
            ours, true = (Completeness(survey, -15)(radii, direction) for survey in (fitted, parent_survey))
            np.testing.assert_allclose(ours, true, rtol=0.2)
        shares.append(expit(terms @ fitted.parent.measured))
    np.testing.assert_allclose(
        np.mean(shares, axis=0), expit(terms @ parent_survey.parent.measured), atol=0.06
    )


def test_the_mock_parent_has_the_fit_to_the_real_one(cf3, kt2017):
    seen = ObservedGalaxies.from_catalog(read_catalog(cf3, redshifts=kt2017), 0.75)
    fitted = with_parent(seen, Survey.like_cf3(LUMINOSITY), Targets(), 40)
    built_in = Survey.like_cf3(LUMINOSITY, redshifts=True)
    assert (fitted.midpoint, fitted.width) == pytest.approx((built_in.midpoint, built_in.width), abs=0.1)
    assert fitted.parent.measured == pytest.approx(built_in.parent.measured, abs=0.1)
    assert np.corrcoef(fitted.parent.deeper, built_in.parent.deeper)[0, 1] > 0.6


@pytest.mark.parametrize(
    ("h", "side", "magnitude", "count"),
    [(0.75, 40, -15, 1681), (0.6777, 40, -15, 1919), (0.6777, 40, -17, 1695), (0.6777, 20, -16, 551)],
)
def test_the_cuts_keep_the_known_numbers_of_cf3(cf3, h, side, magnitude, count):
    assert (
        len(ObservedGalaxies.from_catalog(read_catalog(cf3), h).selected(Targets(magnitude=magnitude), side))
        == count
    )


@pytest.mark.parametrize("shift", [-0.4, 0, 0.3])
def test_another_scale_of_magnitudes_is_fitted_and_not_taken_for_selection(rng, shift):
    seen = catalogue(rng, 0)
    fitted = fit_selection(
        replace(seen, magnitude=seen.magnitude + shift).selected(Targets(), 40), LUMINOSITY, h=0.75, limit=-15
    )
    assert fitted.zero_point == pytest.approx(shift, abs=0.12)
    assert fitted.midpoint == pytest.approx(13 + shift, abs=0.2)
