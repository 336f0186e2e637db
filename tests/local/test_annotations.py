"""A user's table with the map's answers, on the command line and in Python."""

import io
import subprocess
import sys
from dataclasses import replace

import astropy.units as u
import healpy
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from click.testing import CliRunner
from linear_map import FACTORS, GRADIENT, SHEAR, write_map
from matplotlib import pyplot

from darkmap import Map
from darkmap.cli import main
from darkmap.errors import InputError
from darkmap.fields.cubes import voxel_positions
from darkmap.local.surroundings import hosting_places

M87 = SkyCoord(187.706, 12.391, 16, unit=("deg", "deg", "Mpc"))
PLACE = 0.75 * M87.supergalactic.cartesian.xyz.value
TABLE = 'name,pgc,RAJ2000,DEJ2000,Dist,Bmag\n=M87,041361,187.706,12.391,16,9.60\n"a, Fernando",,10,-5,,\n'


@pytest.fixture(scope="module")
def maps(tmp_path_factory, provenance):
    return write_map(tmp_path_factory.mktemp("maps"), provenance)


def annotated(maps, folder, text, *options):
    (folder / "mine.csv").write_text(text)
    result = CliRunner().invoke(
        main, list(map(str, ["query", maps, "--table", folder / "mine.csv", *options]))
    )
    return result.output if result.exit_code else pd.read_csv(io.StringIO(result.stdout), dtype=str)


def test_a_table_keeps_its_columns_and_needs_only_its_unit(maps, tmp_path):
    assert "whether Dist is in Mpc or in Mpc/h" in annotated(maps, tmp_path, TABLE)
    for options in (("--distance-unit", "Mpc"), ("--column", "dist=Dist [Mpc]")):
        table = annotated(maps, tmp_path, TABLE, *options, "--smoothing", 2)
        assert table.iloc[0, :6].tolist() == ["'=M87", "041361", "187.706", "12.391", "16", "9.60"]
        assert table["name"][1] == "a, Fernando" and table["density"].count() == 1
        # A Gaussian leaves a linear field as it is.
        assert float(table["density_2mpch_upper_68"][0]) == pytest.approx(
            1.68 * (2 + PLACE @ GRADIENT), rel=1e-3
        )


def test_each_row_takes_the_best_distance_that_it_has(maps, tmp_path):
    header = "id,glon,glat,distance_mpc,DM,sgx,sgy,sgz"
    rows = ["a,284,74,16,,0,16,0", "b,284,74,0,31.0206,,,", "c,284,74,,,0,12,0", "d,284,74,0,,,,"]
    table = annotated(maps, tmp_path, "\n".join([header, *rows]), "--column", "name=id")
    np.testing.assert_allclose(table["distance"].astype(float), [12, 12, 12, np.nan], rtol=1e-4)
    assert annotated(maps, tmp_path, "glon,glat,Dist,DM\n284,74,16,31.0206\n")["distance"][0] == "12"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("ra,dec,z\n187,12,0.004\n", (), "--column z_helio=z"),
        ("ra,dec,z_helio\n187,12,0.004\n", (), "has no outer level"),
        ("ra,dec,distance_mpc\n187,12,-4\n", (), "line 2: distance_mpc = '-4' is negative"),
        ("ra,dec,distance_mpc\n187,12,4\n", ("--smoothing", 0.1), "cannot be smoothed by 0.1"),
        ("ra,dec,distance_mpc\n187,12,4\n", ("--aperture", 90), "An aperture of 90"),
    ],
)
def test_what_cannot_be_answered_gets_its_cause(maps, tmp_path, text, options, message):
    assert message in annotated(maps, tmp_path, text, *options)


@pytest.mark.parametrize(("axes", "kind"), [(1, "sheet"), (2, "filament"), (3, "knot")])
def test_a_wall_a_line_and_a_ball_are_told_apart(tmp_path, provenance, axes, kind):
    shape = np.exp(-np.sum(voxel_positions(32, 40)[..., :axes] ** 2, axis=-1) / 4)
    found = Map(
        write_map(tmp_path, provenance, 2.2**axes * 2 * shape - 1.2 - voxel_positions(32, 40) @ GRADIENT)
    )
    row = found.at([0, 0, 0.1] * u.Mpc, web=2 * u.Mpc, samples=True)[0]
    # The samples are this field times a factor, so the faintest are voids and the strongest collapse along more axes.
    assert row["web_samples"][len(FACTORS) // 2] == axes and row["web_samples"][0] == 0
    assert row[f"p_{kind}"] == np.mean(row["web_samples"] == axes)
    assert sum(row[f"p_{name}"] for name in ("void", "sheet", "filament", "knot")) == pytest.approx(1)


def test_the_factors_are_the_sky_maps_times_the_solid_angle(maps):
    row = Map(maps).at(M87, aperture=300 * u.arcmin)[0]
    for name, layer, unit in (
        ("d_factor", "DECAY", "GeV cm-2"),
        ("j_factor_median", "ANNIHILATION_MEDIAN", "GeV2 cm-5"),
    ):
        sky = healpy.read_map(maps / "integrals.fits", hdu=layer)
        expected = (
            healpy.get_interp_val(sky, M87.galactic.l.deg, M87.galactic.b.deg, lonlat=True)
            * np.pi
            * np.radians(5) ** 2
        )
        assert row[name].to_value(unit) == pytest.approx(expected, rel=0.01)


def test_a_galaxy_with_a_redshift_lies_where_its_sample_has_matter(tmp_path, provenance):
    found = Map(write_map(tmp_path, provenance)).plain
    samples = np.full_like(found.levels[0].samples, 1e-3)
    samples[::2, 20], samples[1::2, 26] = 100, 100  # walls at SGX = 5.6 and 13.1
    found.levels[0] = replace(found.levels[0], samples=samples, density=samples.mean(axis=0))
    sgx = hosting_places(found, np.eye(3)[:1], np.array([[5.5, 5.7, 13.0, 13.2]]))[:, 0, 0]
    assert (sgx[::2] < 6).all() and (sgx[1::2] > 12).all()


def test_coordinates_go_in_and_units_come_out(maps):
    found = Map(maps)
    row = found.at(M87, smoothing=[2, 4] * u.Mpc, samples=True)[0]
    assert row["distance"].to_value("Mpc") == pytest.approx(16)
    assert row["v_sgx"].to_value("km/s") == pytest.approx((PLACE @ SHEAR)[0], rel=1e-3)
    np.testing.assert_allclose(row["density_samples"], FACTORS * (2 + PLACE @ GRADIENT), rtol=1e-4)
    assert row["density_2mpc"] == pytest.approx(row["density"], rel=1e-3)
    mass = found.mass(M87, 4000 * u.kpc, samples=True)[0]
    assert mass["mass"].to_value("Msun") * 0.75 == pytest.approx(
        found.plain.mass(PLACE, 3)["mass"][0], rel=1e-5
    )
    assert mass["mass_samples"].mean().value == pytest.approx(mass["mass"].value, rel=1e-4)
    named = found.at(["Virgo", "Coma"], samples=True)
    assert named["name"].tolist() == ["Virgo", "Coma"] and np.isnan(named["density_samples"][1]).all()
    assert found.coordinates("Virgo").separation(M87).deg < 1
    assert found.sight_line("Virgo", 4 * u.Mpc)["distance"][:2].to_value("Mpc") == pytest.approx([2, 6])
    assert all(text in repr(found) for text in ("a test catalogue", "a test box", "99 posterior samples"))


def test_a_number_without_its_unit_is_refused(maps):
    for ask in (lambda found: found.at([1, 2, 3]), lambda found: found.mass("Virgo", 2)):
        with pytest.raises(InputError, match="needs a unit"):
            ask(Map(maps))
    with pytest.raises(InputError, match="have no distance"):
        Map(maps).at(SkyCoord(10, 10, unit="deg"))


def test_figures_show_the_map_on_the_axes_that_they_name(maps):
    found = Map(maps)
    axes = found.plot_slice("zy", offset=4 * u.Mpc, side=40 * u.Mpc, sample=24).axes[0]
    image = axes.images[0].get_array()
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("SGZ [Mpc]", "SGY [Mpc]")
    assert image[0, -1] == pytest.approx(0.5 * (2 + GRADIENT @ (3, -15, 15)), rel=2e-3)
    axes = found.plot_sky(8 * u.Mpc, 24 * u.Mpc).axes[0]
    assert axes.images[0].get_array().max() == pytest.approx(2 + 12 * np.linalg.norm(GRADIENT), rel=2e-3)
    assert "Virgo" in [text.get_text() for text in axes.texts]
    pyplot.close("all")


def test_importing_the_package_loads_no_numerical_library():
    code = "import sys, darkmap; print('numpy' in sys.modules, 'Map' in dir(darkmap))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False True\n"
