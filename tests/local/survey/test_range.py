"""Mocks over a range of surveys, and the estimator that follows a catalogue through it."""

import numpy as np
import pytest

from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.outer.selection import OuterSurvey
from darkmap.local.settings import SurveyRange, Targets
from darkmap.local.survey.mocks import Mocks
from darkmap.local.tuning import Tuning


@pytest.fixture(scope="module")
def ranged(survey, parent_survey):
    limits = {"range": SurveyRange()}
    return parent_survey.model_copy(update=limits | {"alone": survey.model_copy(update=limits)})


def test_drawn_surveys_fill_their_range(ranged, rng):
    drawn = [ranged.drawn(rng) for _ in range(400)]
    depths = [one.midpoint - ranged.alone.midpoint for one in drawn if not one.parent]
    odds = [np.exp(one.parent.measured[0] - ranged.parent.measured[0]) for one in drawn if one.parent]
    assert len(depths) / 400 == pytest.approx(0.3, abs=0.06)
    assert [min(depths), max(depths), min(odds), max(odds)] == pytest.approx([-0.4, 1, 0.6, 2.5], abs=0.08)
    outer = OuterSurvey.like_2mrs()
    assert outer.drawn(rng) is outer
    varied = outer.model_copy(update={"range": SurveyRange()})
    ratios = [varied.drawn(rng).counts()["distances"] / outer.counts()["distances"] for _ in range(50)]
    assert min(ratios) < 0.9 and max(ratios) > 1.9


@pytest.mark.parametrize("depth", [-0.4, 0.9])
def test_a_catalogue_without_its_parent_gets_the_completeness_of_its_own_depth(split_files, ranged, depth):
    estimator, true = DistanceEstimator(ranged, Targets(), 40, Tuning()), ranged.alone.changed(depth)
    mocks, distance = Mocks(split_files, ranged, drop_flagged=True), np.array([8.0, 16.0])
    assert estimator.suited(mocks.fixed(0)) is estimator
    suited = [estimator.suited(mocks.following(true).fixed(index)) for index in range(4)]
    expected = DistanceEstimator(true, Targets(), 40, Tuning()).completeness(distance, np.eye(3)[:2])
    assert not suited[0].parent
    np.testing.assert_allclose(
        np.mean([one.completeness(distance, np.eye(3)[:2]) for one in suited], axis=0), expected, rtol=0.1
    )
