"""The outer level of the smoke run, as an astronomer uses it."""

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import Table
from click.testing import CliRunner

from darkmap.cli import main
from darkmap.errors import InputError
from darkmap.fields.frames import LOCAL_GROUP
from darkmap.io.store import read_arrays
from darkmap.local.outer.mocks import OuterMocks
from darkmap.local.outer.selection import read_outer_survey
from darkmap.local.query import Map

OBJECTS = """CID,RA,DEC,zHEL,v_pec,note
2011fe,210.774,54.274,0.00082,12,=1+1
007,10.5,-20.1,0.02,-3.50,"a, b"
007,10.5,-20.1,0.02,,twin
far,50,20,0.3,,
none,50,20,,,
"""
SKY, Z = SkyCoord([210.774, 10.5], [54.274, -20.1], unit="deg"), np.array([0.00082, 0.02])


@pytest.fixture(scope="module")
def local(finished):
    return Map(finished.results / "maps/fiducial")


def answer(local, folder, *words):
    (folder / "in.csv").write_text(OBJECTS)
    files = [local.folder, "--table", folder / "in.csv", "-o", folder / "out.csv"]
    result = CliRunner().invoke(main, list(map(str, [*words, *files])))
    assert not result.exit_code, result.output
    return pd.read_csv(folder / "out.csv", dtype={"CID": str, "v_pec_input": str})


def test_velocities_keep_the_users_columns_and_flag_what_the_map_does_not_reach(local, tmp_path):
    table = answer(local, tmp_path, "velocities", "--covariance", tmp_path / "c.npy")
    assert table.loc[:1, ["CID", "v_pec_input", "note"]].to_numpy().tolist() == [
        ["2011fe", "12", "'=1+1"],
        ["007", "-3.50", "a, b"],
    ]
    assert (
        table["flag"][3:].tolist() == ["beyond the map", "no position or redshift"]
        and table["v_pec"].count() == 3
    )
    matrix = np.load(tmp_path / "c.npy")
    np.testing.assert_allclose(np.sqrt(matrix.diagonal()), table["v_pec_error"], rtol=1e-4)
    assert np.linalg.eigvalsh(matrix[:3, :3]).min() > 0
    np.testing.assert_allclose(
        local.velocities(SKY, v_helio=Z * 299_792_458 * u.m / u.s)["v_pec"], table["v_pec"][:2], rtol=1e-3
    )
    assert local.velocities(SKY, z_cmb=0.5)["flag"].tolist() == ["beyond the map"] * 2
    andromeda = SkyCoord(10.685, 41.269, unit="deg")
    assert local.distances(andromeda, v_helio=-300)["flag"].item() == "too near for a redshift"
    with pytest.raises(InputError, match="one of v_helio"):
        local.velocities(SKY, z=Z)
    with pytest.raises(InputError, match="look like redshifts"):
        local.velocities(SKY, v_helio=Z)


def test_the_zero_point_of_the_moduli_moves_no_velocity_and_excluded_distances_are_unused(
    finished, local, tmp_path, rng
):
    for name, path in {"near": "catalog.ecsv", "far": "outer/catalog.ecsv"}.items():
        table = Table.read(finished.results / path)
        table["dm"] += 0.2
        table.write(tmp_path / f"{name}.ecsv")
    own = table[np.isfinite(np.ma.filled(table["dm"], np.nan)) & (table["v_gsr"] > 14_000)][:3]
    own["glon", "glat", "v_gsr"].write(tmp_path / "own.ecsv")
    files = [
        "--catalog",
        tmp_path / "near.ecsv",
        "--redshifts",
        tmp_path / "far.ecsv",
        "--exclude",
        tmp_path / "own.ecsv",
    ]
    finished.darkmap(
        "predict",
        "--model",
        finished.results / "models/fiducial",
        *files,
        "--samples",
        0,
        "--realizations",
        0,
        "-o",
        tmp_path / "map",
    )
    sky, speeds = (
        SkyCoord(rng.uniform(0, 360, 200), rng.uniform(-90, 90, 200), unit="deg"),
        np.geomspace(800, 9000, 200),
    )
    before, after = (one.velocities(sky, v_cmb=speeds) for one in (local, Map(tmp_path / "map")))
    assert (abs(after["v_pec"] - before["v_pec"]) < 0.05 * before["v_pec_error"]).all()
    weights = [
        read_arrays(folder / "sight_lines.h5")["group_weight"].sum()
        for folder in (local.folder, tmp_path / "map")
    ]
    assert weights[0] - weights[1] > 40


def test_distances_are_luminosity_distances_for_the_stated_h0(local, tmp_path):
    table = answer(local, tmp_path, "distances", "--h0", 70)[:2]
    np.testing.assert_allclose(
        table["distance_mpc_median"], (1 + Z) * table["comoving_mpc_median"], rtol=1e-4
    )
    assert abs(table["distance_mpc_median"][1] - 83) < 10
    own = local.distances(SKY, z_helio=Z)
    assert abs(own["h0"][0] - 75) < 6
    np.testing.assert_allclose(
        own["distance_mpc_upper_68"] * own["h0"], table["distance_mpc_upper_68"] * 70, rtol=1e-4
    )


def test_no_query_jumps_at_a_border_and_each_sample_is_one_universe(local):
    for face in (10, 20):
        below, above = local.at([[face - 1e-3, 3, -2], [face + 1e-3, 3, -2]]).iloc[:, 6:].to_numpy()
        np.testing.assert_allclose(below, above, rtol=0.01, atol=0.2)
    # The outer voxel at the centre spans 13.5 Mpc/h, which is 10.8 inner ones.
    weights = np.append(np.ones(10), 0.8) / 10.8
    inner = np.einsum("sijk,i,j,k", local.samples["density"][:, 16:27, 16:27, 16:27], *[weights] * 3)
    np.testing.assert_allclose(local.outer.samples[:, 8, 8, 8], inner, rtol=1e-4)


def test_frames_differ_by_their_motions(local):
    flows = {
        frame: local.at([60, 0, 0], frame).loc[0, ["v_sgx", "v_sgy", "v_sgz"]]
        for frame in ("cmb", "galactic", "local_group")
    }
    np.testing.assert_allclose(
        [flows["cmb"] - flows[frame] for frame in ("galactic", "local_group")],
        [local.observer, LOCAL_GROUP],
        atol=0.01,
    )


def test_mocks_have_the_surveys_distances_and_flows_that_their_galaxies_follow(finished):
    box, outer = finished.results.parent / "simulations/outer_test", finished.results / "outer"
    survey = read_outer_survey(outer / "survey.json")[0]
    mocks = OuterMocks(
        [box / "galaxies.h5", box / "grid_cic_13.5.h5", outer / "observers/outer_test.h5"], survey
    )
    sample = mocks.fixed(0)
    scatter = (
        sample.modulus - 5 * np.log10(sample.distance * (1 + sample.redshift) / 0.75) - 25
    ) / sample.error
    assert (
        abs(np.nanstd(scatter) - 1.08) < 0.06
        and 0.4 < np.isfinite(scatter).sum() / survey.counts()["distances"] < 1
    )
    near = sample[sample.distance < 100]
    flow = mocks.true_flow(0)[tuple((near.direction * near.distance[:, None] / 27 + 4).astype(int).T)]
    # A voxel's flow is the mean of its haloes' velocities, so they regress on it with a slope of 1.
    assert abs(np.polyfit(np.sum(flow * near.direction, axis=1), near.host_velocity, 1)[0] - 1) < 0.15
