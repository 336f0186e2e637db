"""The model in the package, from an installed wheel, as the manual uses it."""

import json
import shlex

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from manual import blocks
from matplotlib import pyplot

from darkmap import Map

M87 = SkyCoord(187.706, 12.391, unit="deg")


@pytest.fixture(scope="module")
def user(installed, package, real_data, cf3, kt2017, tmp_path_factory):
    """A folder with the manual's tables and its map `sky`. Local files stand for the public catalogues."""
    run = installed(package, tmp_path_factory.mktemp("user"))
    files = {"cf3": cf3, "kt2017": kt2017, "2mrs": real_data / "catalogs/coras_2MRS_group_member_catalog.dat"}
    run.follow = lambda line, **other: run.darkmap(
        *((files | other).get(word, word) for word in shlex.split(line, comments=True)[1:])
    )
    (run.folder / "objects.csv").write_text(blocks("tutorials.md", "csv"))
    (run.folder / "mine.csv").write_text(blocks("tutorials.md", "text"))
    run.printed = run.follow(blocks("python.md", "sh"))
    return run


def test_the_model_is_small_and_its_card_has_its_origin_and_its_scores(package):
    assert sum(path.stat().st_size for path in (package / "data").rglob("*")) < 25e6
    card = json.loads((package / "data/model/card.json").read_text())
    assert (
        "built-in universe" in card["provenance"]["simulation"]
        and "test cubes" in card["coverage"]["measured_on"]
    )
    assert card["test_scores"]["mse_log_smoothed"] < 0.0259  # that of the strongest baseline


def test_the_real_sky_has_every_level_and_its_clusters_are_where_they_belong(user):
    sky = Map(user.folder / "sky")
    assert [level.side for level in sky.plain.nested] == [216, 40, 20] and len(sky.samples["density"]) == 40
    assert "2MRS" in user.printed and "2MRS" in (user.folder / "sky/viewer.html").read_text()
    assert len(user.printed.splitlines()) < 15 and "sky/viewer.html" in user.printed
    assert np.linalg.norm(sky.plain.peak - 0.75 * 16.5 * M87.supergalactic.cartesian.xyz.value) < 1.5
    web = sky.at(["Virgo", "Coma", "Perseus"], web=4 * u.Mpc)
    void = sky.at([-3, -3, 13] * u.Mpc, web=4 * u.Mpc, smoothing=4 * u.Mpc)[0]
    assert (web["p_knot"] > 0.7).all() and void["p_knot"] == 0 and void["density_4mpc"] < 0.5


def test_the_tutorial_for_python(user, monkeypatch):
    monkeypatch.chdir(user.folder)
    exec(blocks("python.md", "python"), found := {})
    pyplot.close("all")
    assert found["here"]["p_knot"] > 0.9 and found["ratio"][1] > 1 and found["covariance"].shape == (2, 2)
    assert found["around"]["density_4mpc_lower_68"][1] > 3  # NGC 1275 is the centre of Perseus
    np.testing.assert_allclose(
        found["around"]["distance_median"][1] * 75 / 73,
        found["distances"]["comoving_mpc_median"][1],
        rtol=0.03,
    )


def test_a_table_may_have_distances_for_some_rows_and_redshifts_for_others(user):
    (user.folder / "mixed.csv").write_text(
        "ra,dec,distance_mpc,z_helio\n187.706,12.391,16.5,0.0043\n49.951,41.512,,0.01756\n187.278,2.052,,0.158\n"
    )
    user.follow("darkmap query sky --table mixed.csv --smoothing 4 -o out.csv")
    table = pd.read_csv(user.folder / "out.csv")
    assert table["distance"][:2].tolist() == pytest.approx([12.375, 52], rel=0.06)
    assert (
        table["distance_upper_68"].notna().tolist() == [False, True, False]
        and table["flag"][2] == "beyond the map"
    )
    (user.folder / "far.csv").write_text(
        "ra,dec,distance_mpc,z_helio\n187.706,12.391,900,\n187.278,2.052,,0.158\n"
    )
    user.follow("darkmap query sky --table far.csv --smoothing 4 -o out.csv")
    assert list(pd.read_csv(user.folder / "out.csv")) == list(table)


def test_added_distances_are_compared_with_the_earlier_map(user):
    printed = user.follow(blocks("tutorials.md", "sh", "Add your own").splitlines()[-1] + " --samples 0")
    groups = pd.read_csv(user.folder / "mine/changes.csv").dropna(subset="group").set_index("group")
    assert "distances of mine.csv: 1 " in printed and abs(groups["ratio"]["Virgo"] - 1) < 0.05


def test_the_tutorials_for_redshifts_download_what_they_name(user, kt2017, serve):
    server = serve()
    for name in ("ReadMe", "table3.dat.gz"):
        server.files[f"/J/ApJ/843/16/{name}"] = kt2017.with_name(name).read_bytes()
    user.follow(blocks("tutorials.md", "sh", "Distances from").splitlines()[-1])
    for line in blocks("tutorials.md", "sh", "Peculiar").splitlines():
        user.follow(line, kt2017="kt2017")
    assert "Kourkchi & Tully (2017)" in repr(Map(user.folder / "blind"))
    distances, velocities = (pd.read_csv(user.folder / f"{name}.csv") for name in ("distances", "velocities"))
    assert abs(distances["distance_mpc_median"][1] - 71) < 6 and velocities["v_pec"].count() == 2


def test_a_catalogue_without_its_redshift_surveys_passes_the_guard(user):
    assert "has no outer level" in user.follow("darkmap predict --catalog cf3 --samples 0 -o alone")
    maps = (Map(user.folder / name).plain.without_samples() for name in ("alone", "sky"))
    masses = [one.group_mass("Virgo", 3)["mass"][0] for one in maps]
    assert 0.6 < masses[0] / masses[1] < 1.6


def test_the_mock_needs_no_network_and_a_failed_download_is_an_error(fresh, serve):
    server = serve()
    fresh.darkmap("predict", "--catalog", "mock", "--samples", 0, "-o", "mock")
    assert not server.requests and Map(fresh.folder / "mock").outer
    assert "152/50/ReadMe" in fresh.darkmap("predict", "--catalog", "cf3", "-o", "sky", check=False)
    assert not (fresh.folder / "sky").exists()
