"""Queries to a map with an inner level, velocity intervals and a catalogue's groups."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from linear_map import COVERAGE, FACTORS, SHEAR

from darkmap.cli import main
from darkmap.errors import InputError
from darkmap.fields.cubes import scatter, voxel_positions
from darkmap.io.catalog import read_catalog
from darkmap.io.store import write_arrays, write_rows
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.maps.directory import find_group
from darkmap.local.maps.folder import MAP_FILES
from darkmap.local.maps.landmarks import group_positions
from darkmap.local.maps.listing import directory
from darkmap.local.maps.products import write_products
from darkmap.local.query import Map
from darkmap.local.settings import Sky, Targets
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.selection_function import MAGNITUDES, Survey
from darkmap.local.tuning import Tuning

HALO, TOWARDS = 4000.0, np.array([0, 1.0, 0])  # in voxels at the mean density


@pytest.fixture(scope="module")
def maps(tmp_path_factory, provenance):
    """The outer level has density 1 and a halo whose distance varies, and the inner one has density 3."""
    folder, flow = tmp_path_factory.mktemp("maps"), np.float32(voxel_positions(32, 40) @ SHEAR)
    coverage = COVERAGE | {
        f"{level}_{kind}": level
        for level in (68, 95)
        for kind in ("radial_velocities", "velocity_components")
    }
    checks = {"mismatches": [], "coverage": coverage, "levels": {"inner": {"side": 10, "coverage": coverage}}}
    flat = np.ones((64,) * 3, np.float32)
    values = {
        "density": flat,
        "log_density": 0 * flat,
        "flow": flow,
        "position": np.ones((2, 3)),
        "checks": json.dumps(checks),
    }
    values |= {
        "simulation_h": 0.68,
        "floor": 0.03,
        "side": 40,
        "h": 0.75,
        "omega_m": 0.3,
        "latitude": 10,
        "conserves_mass": True,
    }
    values |= {
        "pgc": [41220.0, 7.0],
        "name": np.array([b"NGC4472", b"UGC 00123"]),
        "group_position": [13 * TOWARDS, (0, 0, 30)],
        "group_error": [1.5, 1],
    }
    write_arrays(folder / "prediction.h5", values, provenance)

    def row(factor):
        scatter(density := flat.copy(), 40, (11 + 2 * factor) * TOWARDS[None], np.array([HALO]), True)
        return {"density": density, "flow": flow * factor, "density_inner": 3 * flat[:32, :32, :32]}

    write_rows(folder / "samples.h5", map(row, FACTORS), len(FACTORS), provenance)
    files = {key: folder / name for key, name in MAP_FILES.items()}
    write_products(sky=Sky(nside=16), provenance=provenance, levels=[folder / "density_inner.fits"], **files)
    return folder


def test_the_finest_level_that_holds_a_place_answers(maps):
    found = Map(maps)
    assert found.at([(6, 0, 0), (4, 0, 0), (0, 0, -5.1), (0, 0, 0)])["density"].tolist() == pytest.approx(
        [1, 3, 1, 3]
    )
    masses = found.mass([(3, 0, 0), (4.5, 0, 0)], 1)["mass_median"] / found.mean_mass(1)
    assert masses.tolist() == pytest.approx([3, 1], rel=1e-5)
    assert found.mass((0, 0, 0), 0.2)["mass"][0] == pytest.approx(3 * found.mean_mass(0.2), rel=1e-5)
    with pytest.raises(InputError, match=r"not resolved. Give 0.3125"):
        found.mass((9, 0, 0), 0.2)


def test_velocities_have_the_intervals_of_their_samples(maps):
    point = np.array([3.0, 8.0, 1.0])
    found, velocity = Map(maps).at(point).iloc[0], point @ SHEAR
    assert found["v_sgy_upper_68"] == pytest.approx(1.68 * velocity[1], rel=1e-4)
    assert found["v_radial_lower_95"] == pytest.approx(
        0.05 * velocity @ point / np.linalg.norm(point), rel=1e-4
    )
    assert "one axis" not in Map(maps).remarks(masses=False)


@pytest.mark.parametrize("name", ["Virgo", "M 49", "ngc 4472", "PGC041220"])
def test_a_groups_mass_follows_it_along_the_sight_line(maps, name):
    result = CliRunner().invoke(
        main, ["query", str(maps), "--at", "0", "13", "0", "--group", name, "--radius", "1.6"]
    )
    fixed, own = pd.read_csv(io.StringIO(result.stdout)).to_dict("records")
    expected = Map(maps).mean_mass(1.6) * (1 + HALO * 0.625**3 / (4 / 3 * np.pi * 1.6**3))
    assert (own["mass_lower_95"], own["mass_upper_95"]) == pytest.approx((expected, expected), rel=0.06)
    assert fixed["mass_lower_95"] < 0.2 * expected
    assert own["sgy"] == pytest.approx(13, abs=0.4)


def test_a_group_that_is_unknown_or_too_far_is_explained(maps):
    assert Map(maps).group_mass(["ugc123", "Virgo"], 1)["mass"].isna().tolist() == [True, False]
    with pytest.raises(InputError, match="such as UGC 00123"):
        Map(maps).group("UGC 132")


def test_the_named_groups_are_where_the_real_catalogue_has_their_galaxies(cf3, kt2017):
    table = read_catalog(cf3, redshifts=kt2017, named=True)
    observed, survey = (
        ObservedGalaxies.from_catalog(table, 0.75),
        Survey.like_cf3([1e-3] * len(MAGNITUDES), redshifts=True),
    )
    listed = directory(table, observed, DistanceEstimator(survey, Targets(), 40, Tuning())(observed))
    for name, published in group_positions(0.75).items():
        found = find_group(name, listed, 0.75)[0]
        assert not np.array_equal(found, published)
        assert found @ published / np.linalg.norm(found) / np.linalg.norm(published) > np.cos(
            np.radians(5)
        ), name
    np.testing.assert_array_equal(find_group("M87", listed, 0.75)[0], find_group("Virgo", listed, 0.75)[0])
