import io
import shutil

import astropy.units as u
import healpy
import numpy as np
import pandas as pd
import pytest
from astropy.constants import c
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM
from astropy.cosmology.units import littleh
from astropy.io import fits
from astropy.table import MaskedColumn
from astropy.wcs import WCS
from click.testing import CliRunner
from linear_map import GRADIENT, SHEAR, write_map

from darkmap.cli import main
from darkmap.errors import InputError
from darkmap.fields.cubes import voxel_positions
from darkmap.io.store import read_document
from darkmap.local.places import equatorial_positions, galactic_positions
from darkmap.local.query import Map
from darkmap.local.results.masses import weigh_groups

COSMOLOGY = FlatLambdaCDM(75, 0.3)


@pytest.fixture(scope="module")
def maps(tmp_path_factory, provenance):
    return write_map(tmp_path_factory.mktemp("maps"), provenance)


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
    np.testing.assert_allclose(found["v_radial"], radial, atol=1e-2)


def test_velocities_have_no_intervals_and_the_reason_is_given(maps):
    result = query(maps, "--group", "Virgo")
    columns = pd.read_csv(io.StringIO(result.stdout)).columns
    assert [name for name in columns if name.startswith("v_")] == ["v_radial", "v_sgx", "v_sgy", "v_sgz"]
    assert "along one axis only" in result.stderr and "of velocities" not in result.stderr
    with fits.open(maps / "flow.fits") as hdus:
        assert not [hdu.name for hdu in hdus if "LOWER" in hdu.name or "UPPER" in hdu.name]


def test_every_product_has_the_mean_of_the_samples(maps):
    found = Map(maps)
    drawn = found.samples["density"]
    np.testing.assert_allclose(fits.getdata(maps / "density.fits").T, drawn.mean(axis=0), rtol=1e-5)
    logs = np.log10(drawn.clip(0.03)).mean(axis=0)
    np.testing.assert_allclose(fits.getdata(maps / "density.fits", "LOG_DENSITY").T, logs, atol=1e-5)
    columns = healpy.read_map(maps / "sky.fits", field=None)
    implied = np.diff([0.7, 4, 8, 12, 16, 20]) @ columns
    ratio = healpy.read_map(maps / "integrals.fits", hdu="DECAY") / implied
    np.testing.assert_allclose(ratio, ratio[0], rtol=1e-4)
    assert columns.mean() == pytest.approx(2, rel=1e-3)
    assert read_document(maps / "summary.json")["mean_density"] == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize("radius", [2, 7.5])
def test_the_mass_of_a_sphere_is_its_mean_density_times_its_volume(maps, radius):
    centre = np.array([3.3, -4.1, 8.7])
    volume = 4 / 3 * np.pi * (radius / 0.75 * u.Mpc) ** 3
    expected = ((2 + centre @ GRADIENT) * 0.3 * COSMOLOGY.critical_density0 * volume).to_value("Msun") * 0.75
    found = Map(maps).mass(centre, radius).iloc[0]
    assert (found["mass"], found["mass_lower_95"]) == pytest.approx((expected, 0.05 * expected), rel=2e-3)


def test_the_integrals_have_astropys_units_and_state_their_limits(maps):
    dark, path = (
        (0.843 * 0.3 * FlatLambdaCDM(68, 0.3).critical_density0 * c**2).to("GeV/cm3"),
        (19.3 / 0.68 * u.Mpc).to("cm"),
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
        f"My targets\n\nRA;Dec;Distance_Mpch\n{virgo.icrs.ra.deg};{virgo.icrs.dec.deg};11.82\n"
    )
    galactic = (virgo.galactic.l.deg, virgo.galactic.b.deg)
    result = query(
        *(maps, "--at", *virgo.cartesian.xyz.value, "--galactic", *galactic, 11.82, "--group", "virgo"),
        *("--equatorial", virgo.icrs.ra.deg, virgo.icrs.dec.deg, 11.82, "--table", tmp_path / "mine.csv"),
    )
    table = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(table.iloc[:, 3:], [table.iloc[0, 3:]] * 5, rtol=1e-3)
    assert table["Distance_Mpch"].notna().tolist() == [False] * 4 + [True]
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
        (("--group", "Shapley"), "no group or galaxy named Shapley"),
        (("--group", "Coma"), "reaches 20 Mpc/h"),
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


def test_astropy_and_healpy_find_a_peak_at_virgo_where_m87_is(tmp_path, provenance):
    m87 = SkyCoord("12h30m49.4s +12d23m28s", distance=12 * u.Mpc)
    place = m87.supergalactic.cartesian.xyz.value
    write_map(
        tmp_path, provenance, 500 * np.exp(-np.sum((voxel_positions(32, 40) - place) ** 2, axis=-1) / 4)
    )
    density, header = fits.getdata(tmp_path / "density.fits", header=True)
    peak = WCS(header).array_index_to_world_values(*np.unravel_index(density.argmax(), density.shape))
    np.testing.assert_allclose(peak, place, atol=header["CDELT1"] / 2)
    shell, header = healpy.read_map(tmp_path / "sky.fits", field=3, h=True)
    assert dict(header)["COORDSYS"] == "G"
    assert (
        SkyCoord(*healpy.pix2ang(16, shell.argmax(), lonlat=True), unit="deg", frame="galactic")
        .separation(m87)
        .deg
        < 3
    )


@pytest.mark.parametrize(
    ("title", "value", "options"),
    [
        ("distance_mpc", 16, ()),
        ("Distance_Mpch", 12, ()),
        ("distance [Mpc]", 16, ()),
        ("Distance (Mpc/h)", 12, ()),
        ("distance [kpc]", 16_000, ("--distance-unit", "Mpc/h")),
        ("distance", 16, ("--distance-unit", "mpc")),
        ("distance", 12, ("--distance-unit", "Mpc/h")),
    ],
)
def test_a_tables_distance_is_read_in_its_unit(maps, tmp_path, title, value, options):
    (tmp_path / "mine.csv").write_text(f"glon,glat,{title}\n284,74,{value}\n")
    result = query(maps, "--table", tmp_path / "mine.csv", *options)
    assert pd.read_csv(io.StringIO(result.stdout))["distance"].item() == pytest.approx(12)


@pytest.mark.parametrize(
    ("title", "message"),
    [("distance", "Give --distance-unit Mpc"), ("distance_mpc [Mpc/h]", "must be in mpc")],
)
def test_a_distance_of_unclear_unit_is_refused(maps, tmp_path, title, message):
    (tmp_path / "mine.csv").write_text(f"glon,glat,{title}\n284,74,16.5\n")
    result = query(maps, "--table", tmp_path / "mine.csv")
    assert result.exit_code and message in result.output


def test_quantities_keep_their_units(maps):
    found, expected = Map(maps), galactic_positions(284, 74, 12)
    angles = np.radians([284, 74]) * u.rad
    for distance in (16 * u.Mpc, 16_000 * u.kpc, 12 * u.Mpc / littleh, MaskedColumn([16.0], unit="Mpc")):
        np.testing.assert_allclose(galactic_positions(*angles, distance, found.h).ravel(), expected)
    np.testing.assert_allclose(equatorial_positions(2 * u.hourangle, 5, 3), equatorial_positions(30, 5, 3))
    np.testing.assert_allclose(found.at(expected / 0.75 * u.Mpc), found.at(expected), rtol=1e-6)
    np.testing.assert_allclose(found.at([list(expected / 0.75 * u.Mpc)]), found.at(expected), rtol=1e-6)
    np.testing.assert_allclose(found.mass(expected, 4 * u.Mpc), found.mass(expected, 3))
    np.testing.assert_allclose(found.sight_line(*angles, 4 * u.Mpc), found.sight_line(284, 74, 3), rtol=1e-5)
    with pytest.raises(InputError, match="needs the map's h"):
        galactic_positions(284, 74, 16.5 * u.Mpc)
    with pytest.raises(InputError, match="no unit of length"):
        galactic_positions(284, 74, 1200 * u.km / u.s, 0.75)


@pytest.mark.parametrize("name", ["samples.h5", "flow.fits", "density.fits"])
def test_files_of_two_maps_are_not_read_together(maps, tmp_path, provenance, name):
    write_map(tmp_path, provenance | {"inputs": {"another.csv": "sha256:0"}})
    shutil.copy(maps / name, tmp_path)
    assert f"{name} is of another map" in query(tmp_path, "--group", "M81").output


def test_many_positions_get_the_answers_of_few_and_are_written_as_pandas_writes_them(maps, rng, tmp_path):
    points = rng.uniform(-21, 21, (20_000, 3)).round(3)
    pd.DataFrame(points, columns=["sgx", "sgy", "sgz"]).to_csv(tmp_path / "many.csv", index=False)
    found = Map(maps).at(points)
    np.testing.assert_allclose(found[-50:], Map(maps).at(points[-50:]), rtol=1e-5)
    written = query(maps, "--table", tmp_path / "many.csv").stdout.splitlines()
    assert [line.split(",", 3)[3] for line in written] == found.to_csv(
        index=False, float_format="%.5g"
    ).splitlines()


def test_an_answer_named_zip_is_a_zip_file(maps, tmp_path):
    query(maps, "--group", "Virgo", "-o", tmp_path / "answer.zip")
    assert pd.read_csv(tmp_path / "answer.zip", compression="zip")["distance"].item() == pytest.approx(11.82)


def test_an_answer_is_compressed_as_its_name_says(maps, tmp_path):
    query(maps, "--group", "Virgo", "-o", tmp_path / "answer.csv.gz")
    assert pd.read_csv(tmp_path / "answer.csv.gz", compression="gzip")["distance"].item() == pytest.approx(
        11.82
    )
