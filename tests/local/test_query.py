import io
import json

import astropy.units as u
import healpy
import numpy as np
import pandas as pd
import pytest
from astropy.constants import c
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM
from astropy.io import fits
from click.testing import CliRunner

from darkmap.cli import main
from darkmap.errors import InputError
from darkmap.fields.cubes import voxel_positions
from darkmap.io.store import read_document, write_arrays, write_rows
from darkmap.local.masses import weigh_groups
from darkmap.local.products import write_products
from darkmap.local.query import Map
from darkmap.local.settings import Sky

KINDS = (
    "voxels",
    "spheres",
    "dense_spheres",
    "sky_pixels",
    "velocities",
    "decay_pixels",
    "annihilation_pixels",
)
COVERAGE = {"measured_on": "9 test cubes"} | {
    f"{level}_{kind}": level - 1.5 for level in (68, 95) for kind in KINDS
}
GRADIENT, SHEAR = np.array([0.01, -0.02, 0.03]), np.array([[1, 2, 0], [0, 3, 4], [5, 0, 6.0]])
FACTORS = np.arange(1, 100, dtype=np.float32) / 50  # their i-th percentile is i / 50
COSMOLOGY = FlatLambdaCDM(75, 0.3)


@pytest.fixture(scope="module")
def maps(tmp_path_factory, provenance):
    """A map with linear fields, whose samples are those fields times `FACTORS`."""
    folder = tmp_path_factory.mktemp("maps")
    density, flow = (
        np.float32(2 + voxel_positions(32, 40) @ GRADIENT),
        np.float32(voxel_positions(16, 40) @ SHEAR),
    )
    values = {"density": density, "log_density": np.log10(density), "flow": flow, "position": np.ones((2, 3))}
    values |= {"side": 40, "h": 0.75, "omega_m": 0.3, "latitude": 10, "conserves_mass": True}
    values["checks"] = json.dumps({"mismatches": [], "coverage": COVERAGE})
    write_arrays(folder / "prediction.h5", values, provenance)
    rows = ({"density": density * factor, "flow": flow * factor} for factor in FACTORS)
    write_rows(folder / "samples.h5", rows, len(FACTORS), provenance)
    names = {"density": "density.fits", "flow": "flow.fits", "columns": "sky.fits", "summary": "summary.json"}
    names |= {"integrals": "integrals.fits", "samples": "samples.h5", "prediction": "prediction.h5"}
    sky = Sky(nside=16)
    write_products(sky=sky, provenance=provenance, **{key: folder / name for key, name in names.items()})
    return folder


def query(*args):
    return CliRunner().invoke(main, ["query", *map(str, args)], catch_exceptions=False)


def test_fields_and_their_intervals_at_any_position(maps, rng):
    points = rng.uniform(-18, 18, (50, 3))
    found, density, velocity = Map(maps).at(points), 2 + points @ GRADIENT, points @ SHEAR
    for column, factor in {
        "": 1,
        "_median": 1,
        "_lower_68": 0.32,
        "_upper_68": 1.68,
        "_upper_95": 1.95,
    }.items():
        np.testing.assert_allclose(found[f"density{column}"], factor * density, rtol=1e-4)
    np.testing.assert_allclose(found[["v_sgx", "v_sgy", "v_sgz"]], velocity, atol=1e-3)
    radial = np.sum(velocity * points, axis=1) / np.linalg.norm(points, axis=1)
    np.testing.assert_allclose(
        found["v_radial_upper_68"], np.maximum(0.32 * radial, 1.68 * radial), atol=1e-2
    )


@pytest.mark.parametrize("radius", [2, 7.5])
def test_the_mass_of_a_sphere_is_its_mean_density_times_its_volume(maps, radius):
    centre = np.array([3.3, -4.1, 8.7])
    volume = 4 / 3 * np.pi * (radius / 0.75 * u.Mpc) ** 3
    expected = ((2 + centre @ GRADIENT) * 0.3 * COSMOLOGY.critical_density0 * volume).to_value("Msun") * 0.75
    found = Map(maps).mass(centre, radius).iloc[0]
    assert (found["mass"], found["mass_lower_95"]) == pytest.approx((expected, 0.05 * expected), rel=2e-3)


def test_the_integrals_have_astropys_units_and_state_their_limits(maps):
    dark, path = (
        (0.843 * 0.3 * COSMOLOGY.critical_density0 * c**2).to("GeV/cm3"),
        (19.3 / 0.75 * u.Mpc).to("cm"),
    )
    decay, header = healpy.read_map(maps / "integrals.fits", hdu="DECAY", h=True)
    assert decay.mean() == pytest.approx((2 * dark * path).value, rel=1e-3)
    assert "below the voxel are missing" in "".join(value for key, value in header if key == "COMMENT")
    square = 4 + GRADIENT @ GRADIENT / 3 * (20**3 - 0.7**3) / 3 / 19.3
    annihilation = healpy.read_map(maps / "integrals.fits", hdu="ANNIHILATION_MEDIAN")
    assert annihilation.mean() == pytest.approx((square * dark**2 * path).value, rel=2e-3)
    np.testing.assert_allclose(
        fits.getdata(maps / "density.fits", "UPPER_68"), 1.68 * fits.getdata(maps / "density.fits"), 1e-5
    )
    assert fits.getval(maps / "sky.fits", "COVERAGE", "LOWER_95") == 93.5


def test_every_way_to_name_virgo_gives_the_same_row(maps, tmp_path):
    virgo = SkyCoord(102.88, -2.30, 11.82, unit=("deg", "deg", "Mpc"), frame="supergalactic")
    (tmp_path / "mine.csv").write_text(
        f"My targets\n\nRA;Dec;Distance\n{virgo.icrs.ra.deg};{virgo.icrs.dec.deg};11.82\n"
    )
    galactic = (virgo.galactic.l.deg, virgo.galactic.b.deg)
    result = query(
        *(maps, "--at", *virgo.cartesian.xyz.value, "--galactic", *galactic, 11.82, "--group", "virgo"),
        *("--equatorial", virgo.icrs.ra.deg, virgo.icrs.dec.deg, 11.82, "--table", tmp_path / "mine.csv"),
    )
    table = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(table, [table.iloc[0]] * 5, rtol=1e-3)
    assert "66.5% and 93.5% of voxels" in result.stderr
    assert query(maps, "--sight-line", *galactic, "--step", 2, "-o", tmp_path / "line.csv").exit_code == 0
    line = pd.read_csv(tmp_path / "line.csv")
    np.testing.assert_allclose(
        line["density"], 2 + np.arange(1, 20, 2) * (table["density"][0] - 2) / 11.82, 1e-3
    )


def test_what_lies_outside_the_cube_is_never_extrapolated(maps):
    found = Map(maps)
    assert found.at([[0, 0, 21], [1, 2, 3], [np.nan, 0, 0]])["density"].isna().tolist() == [True, False, True]
    with pytest.raises(InputError, match=r"No sphere lies within the cube.*multiply Mpc by 0.75"):
        found.mass([0, 0, 19], 2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "Give a position"),
        (("--group", "Coma"), "no group named Coma"),
        (("--galactic", 10, 120, 5), "beyond 90 degrees"),
        (("--group", "M81", "--radius", -1), "is not resolved"),
        (("--group", "M81", "--radius", "nan"), "is not resolved"),
        (("--sight-line", 0, 0, "--step", 1e-12), "The step must be"),
    ],
)
def test_a_bad_question_gets_its_cause(maps, args, message):
    result = query(maps, *args)
    assert result.exit_code and message in result.output


def test_a_query_overwrites_no_map_and_names_a_wrong_folder(maps):
    for name in ("samples.h5", "summary.json"):
        assert "also an input" in query(maps, "--group", "M81", "-o", maps / name).output
    assert "has no density.fits" in query(maps.parent, "--group", "M81").output


def test_only_groups_whose_spheres_fit_are_weighed(maps, tmp_path, provenance):
    weigh_groups(maps=[maps / "density.fits"], output=tmp_path / "masses.json", provenance=provenance)
    rows = {(row["group"], row["radius"]): row for row in read_document(tmp_path / "masses.json")["groups"]}
    assert rows["Virgo", 2]["mass"] == pytest.approx(8 * rows["Virgo", 1]["mass"], rel=0.01)
    assert all(np.isfinite(row["mass_upper_95"]) for row in rows.values())
