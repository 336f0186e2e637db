"""What format 1 stored must open in every release. make.sh wrote the fixture.

A second archive adds a model of the `statistics` recipe, which the same release trained briefly on the same maps.
"""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table
from click.testing import CliRunner

from darkmap.cli import main
from darkmap.io.catalog import read_catalog
from darkmap.io.products import read_cubes, read_sky
from darkmap.io.store import read_arrays
from darkmap.local.maps import inference
from darkmap.local.network.card import read_card
from darkmap.local.query import Map

AT = ("--at", 3, -4, 5, "--at", -11, 2, 0.5, "--group", "Virgo")
MEANS = ["density", "mass", "v_radial", "v_sgx", "v_sgy", "v_sgz"]


def darkmap(*args, check=True):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert (result.exit_code == 0) == check, result.output
    return result


def answer(*args):
    return pd.read_csv(io.StringIO(darkmap(*args).stdout))


def predict(stored, model, output, *options, **kwargs):
    sources = ["--model", model, "--catalog", stored / "catalog.ecsv", "--samples", 39, "--realizations", 0]
    return darkmap("predict", *sources, *options, "-o", output, **kwargs)


def assert_same_but_for_means_and_velocity_intervals(found, path):
    released = pd.read_csv(path).filter(regex=r"^(?!v_.*_(median|lower|upper))")
    assert list(found) == list(released)
    kept = found.columns.difference(MEANS)
    np.testing.assert_allclose(found[kept], released[kept], rtol=2e-3)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_stored_arrays_are_unchanged(stored):
    for name in ("grid.h5", "map/samples.h5"):
        with h5py.File(stored / name) as file:
            for key, dataset in file.items():
                np.testing.assert_array_equal(read_arrays(stored / name)[key], dataset)
    for name in ("map/density.fits", "map/flow.fits"):
        with fits.open(stored / name) as hdus:
            for hdu in hdus[:-1]:
                np.testing.assert_array_equal(read_cubes(stored / name)[hdu.name], hdu.data.T)
    for name, layer in {"map/sky.fits": "COLUMN", "map/integrals.fits": "DECAY"}.items():
        np.testing.assert_array_equal(
            read_sky(stored / name)[layer][0], fits.getdata(stored / name, layer)["SHELL1"]
        )
    table, written = read_catalog(stored / "catalog.ecsv"), Table.read(stored / "catalog.ecsv")
    for name in table.colnames[1:]:
        np.testing.assert_allclose(table[name], written[name], rtol=1e-14)


def test_a_map_answers_with_the_mean_of_its_samples(stored, tmp_path):
    assert_same_but_for_means_and_velocity_intervals(
        answer("query", stored / "map", *AT), stored / "answers/at.csv"
    )
    masses = answer("query", stored / "map", *AT[:4], *AT[-2:], "--radius", 3)
    assert_same_but_for_means_and_velocity_intervals(masses, stored / "answers/mass.csv")
    found = Map(stored / "map")
    with h5py.File(stored / "map/samples.h5") as file:
        np.testing.assert_allclose(found.density, np.mean(file["density"], axis=0), rtol=1e-5)
        np.testing.assert_allclose(found.flow, np.mean(file["flow"], axis=0), atol=1e-2)
    assert "68_velocities" not in found.coverage
    darkmap("view", stored / "map", "--catalog", stored / "catalog.ecsv", "-o", tmp_path / "viewer.html")


def test_an_archive_answers_without_its_samples(stored, tmp_path):
    with tarfile.open(stored / "archive.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    maps = tmp_path / "results/smoke/local/maps/fiducial"
    result = darkmap("query", maps, *AT)
    found, released = pd.read_csv(io.StringIO(result.stdout)), pd.read_csv(stored / "answers/at.csv")
    np.testing.assert_allclose(found, released[found.columns], rtol=1e-4)
    assert "lacks its samples.h5" in result.stderr
    darkmap("view", maps, "-o", tmp_path / "viewer.html")


def test_the_default_model_draws_the_same_samples(stored, tmp_path):
    predict(stored, stored / "local/fiducial", tmp_path)
    assert_same_but_for_means_and_velocity_intervals(
        answer("query", tmp_path, *AT), stored / "answers/fiducial.csv"
    )
    for file, name in (("prediction.h5", "density"), ("samples.h5", "density"), ("samples.h5", "flow")):
        now, then = (read_arrays(folder / file)[name] for folder in (tmp_path, stored / "map"))
        np.testing.assert_allclose(now, then, rtol=1e-3, atol=1e-2 * (name == "flow"))


def test_the_papers_model_makes_the_same_map(stored, tmp_path):
    predict(stored, stored / "local/paper", tmp_path)
    np.testing.assert_allclose(
        answer("query", tmp_path, *AT), pd.read_csv(stored / "answers/paper.csv"), rtol=2e-3
    )


def test_a_cards_ranges_are_found_whatever_radius_their_labels_have(stored, tmp_path):
    text = (stored / "local/fiducial/card.json").read_text()
    (tmp_path / "card.json").write_text(text.replace("20 Mpc/h", "19.9219 Mpc/h"))
    ranges, released = read_card(tmp_path)[0].mock_ranges, json.loads(text)["mock_ranges"]
    assert ranges["distances_shell_5"] == released["galaxies with a distance, at 16-20 Mpc/h"]
    assert ranges["hubble_ratio"] == released["median velocity over that of the Hubble flow"]


@pytest.mark.parametrize(
    ("command", "model"),
    [
        ("infer", "multifield/T"),
        ("infer", "multifield/searched"),
        ("infer", "multifield/statistics"),
        ("classify", "lensing/default_noise0"),
        ("classify", "lensing/paper_noise0"),
    ],
)
def test_the_other_models_give_the_same_answers(stored, monkeypatch, command, model):
    monkeypatch.chdir(stored)
    maps = ["inputs"] if command == "infer" else sorted(Path("inputs").glob("*.fits"))
    released = pd.read_csv(f"answers/{Path(model).name}.csv")
    found = answer(command, *maps, "--model", model)
    if "p_value" in released:  # the maps are among those that set the p-value, so rounding decides one tie
        np.testing.assert_allclose(found["p_value"], released["p_value"], atol=1.001 / 31)
        tied = found.pop("p_value") != released.pop("p_value")
        found["flagged"] = found["flagged"].mask(tied, released["flagged"])
    pd.testing.assert_frame_equal(found, released, rtol=2e-3, atol=1e-6)


@pytest.mark.slow
def test_jax_classifies_as_tensorflow_did(stored):
    maps = sorted(path.relative_to(stored) for path in stored.glob("inputs/*.fits"))
    command = [
        sys.executable,
        "-c",
        "from darkmap.cli import main; main()",
        "classify",
        *maps,
        "--model",
        "lensing/paper_noise0",
    ]
    said = subprocess.check_output(command, cwd=stored, env=os.environ | {"KERAS_BACKEND": "jax"})
    pd.testing.assert_frame_equal(
        pd.read_csv(io.BytesIO(said)), pd.read_csv(stored / "answers/paper_noise0.csv"), rtol=2e-3, atol=1e-6
    )


def test_a_maps_folder_is_replaced_whole_or_not_at_all(stored, tmp_path, monkeypatch):
    folder = shutil.copytree(stored / "map", tmp_path / "map")
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(inference.Inference, "write_realizations", interrupt)
    predict(stored, stored / "local/fiducial", folder, "--realizations", 2, check=False)
    assert contents(folder) == before
    assert (
        "also an input"
        in predict(
            stored, stored / "local/fiducial", folder, "--catalog", folder / "sky.fits", check=False
        ).output
    )
    predict(stored, stored / "local/fiducial", folder, "--samples", 0)
    assert before.keys() - contents(folder).keys() == {"samples.h5", "integrals.fits"}
    assert Map(folder).samples is None
