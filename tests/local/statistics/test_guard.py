from dataclasses import replace

import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.fields.frames import off_plane
from darkmap.io.catalog import read_catalog
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.settings import Targets
from darkmap.local.statistics.guard import mismatches, mock_ranges, statistics
from darkmap.local.survey.cuts import usable_galaxies
from darkmap.local.survey.footprint import empty_sky, require_whole_sky
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.tuning import Tuning


@pytest.fixture(scope="module")
def mocks(split_files, parent_survey):
    return Mocks(split_files, parent_survey, drop_flagged=True)


@pytest.fixture(scope="module")
def faults(mocks):
    estimator = DistanceEstimator(mocks.survey, Targets(), 40, Tuning())
    ranges = mock_ranges(mocks, estimator)
    return lambda seen: " ".join(mismatches(statistics(seen, estimator), ranges, 40, "a model"))


def test_fresh_mocks_and_another_hubble_constant_pass(mocks, faults, rng):
    for index in range(len(mocks)):
        seen = mocks.observe(index, mocks.symmetry(0), rng)
        assert not faults(seen)
        require_whole_sky(seen, 10, "a mock", redshifts=True)
    assert not faults(seen.moved(np.where(seen.measured, 0.6777 / 0.75, 1) * seen.distance))


@pytest.mark.parametrize(
    ("change", "statistic"),
    [
        (lambda seen: seen[np.arange(0, len(seen), 8)], "galaxies with a distance, within 20"),
        (lambda seen: seen[seen.measured], "galaxies with only a redshift"),
        (lambda seen: seen[seen.distance < 14], "at 16-20 Mpc/h: 0,"),
        (lambda seen: replace(seen, error=2 * seen.error), "mean error of the modulus"),
        (lambda seen: replace(seen, velocity=100 * seen.distance), "scatter of the peculiar velocities"),
        (lambda seen: replace(seen, velocity=seen.velocity / 1000), "over that of the Hubble flow"),
    ],
)
def test_an_unlike_catalogue_is_caught_by_the_right_statistic(mocks, faults, change, statistic):
    assert statistic in faults(change(mocks.fixed(0)))


@pytest.mark.parametrize("count", [400, 20_000])
def test_a_missing_cap_is_measured(rng, count):
    direction = rng.normal(size=(count, 3))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    direction = direction[off_plane(direction, 10)]
    assert len(empty_sky(direction, 10)) == 0
    share = len(empty_sky(direction[direction[:, 2] < 0.2], 10)) / (3072 * (1 - np.sin(np.radians(10))))
    assert share == pytest.approx(np.mean(direction[:, 2] > 0.2), abs=0.06)


def test_a_parent_that_misses_half_the_sky_is_refused(mocks):
    seen = mocks.fixed(0)
    with pytest.raises(InputError, match=r"only a redshift in [45].% of the sky"):
        require_whole_sky(seen[seen.measured | (seen.direction[:, 0] > 0)], 10, "a mock", redshifts=True)


def test_the_cut_off_cf4_is_refused_and_cf3_is_not(real_data, cf3, kt2017):
    table = read_catalog(real_data / "catalogs/cf4_table2_first9999.csv", join=kt2017)
    with pytest.raises(InputError, match=r"first9999.csv.* in [45].% of the sky.*row limit"):
        usable_galaxies(table, 0.75, Targets(), 40)
    whole = ObservedGalaxies.from_catalog(read_catalog(cf3, redshifts=kt2017), 0.75)
    for rows in (whole.measured, ~whole.measured):
        assert len(empty_sky(whole.direction[rows & np.isfinite(whole.magnitude)], 10)) < 0.05 * 3072


@pytest.mark.parametrize("side", [39.97, 39.84, 40.06])
def test_every_check_holds_where_the_box_is_no_multiple_of_the_voxel(mocks, side):
    ranges, seen = (
        mock_ranges(mocks, DistanceEstimator(mocks.survey, Targets(), side, Tuning())),
        mocks.fixed(0),
    )
    found = statistics(
        seen[np.arange(0, len(seen), 8)], DistanceEstimator(mocks.survey, Targets(), 40, Tuning())
    )
    assert len(ranges) == len(found) == 15
    assert "galaxies with a distance, within 20" in " ".join(mismatches(found, ranges, 40, "a model"))
    del ranges["distances_shell_2"]
    with pytest.raises(InputError, match=r"cannot be checked against a model.*distances_shell_2"):
        mismatches(found, ranges, 40, "a model")
