import hashlib
import json
import os
import re
import shutil
import time
import zipfile
from contextlib import ExitStack

import healpy
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits

from darkmap.io.catalog import read_catalog
from darkmap.io.products import read_cubes
from darkmap.io.store import read_arrays
from darkmap.local.query import Map
from darkmap.report.credit import credit

FIGURES = {f"figure{number}" for number in range(1, 10)} | {"accuracy_figure"}
SUMMARIES = {"table3", "metrics", "validation_page", "local_overview"}
AFTER_THE_MAPS = {"fiducial_products", "masses", "masses_table", "posterior_figure", *SUMMARIES}
AFTER_THE_MAPS |= {"figure6", "figure7", "figure8", "figure9", "viewer", "outer_figures"}


def test_every_product_says_what_made_it(finished):
    for path in finished.results.rglob("*.fits"):
        header = fits.getheader(path)
        assert ("2MRS-like mock" if "outer" in path.name else "CF3-like mock") in header["CATALOG"]
        assert "built-in universe" in header["SIMULATN"]
    for path in finished.results.glob("figures/*.png"):
        assert b"Simulation: darkmap built-in universe" in path.read_bytes()
    metrics = json.loads((finished.results / "metrics.json").read_text())
    assert "seed 3" in credit(metrics["provenance"]) and "seed 1" in credit(metrics["provenance"])
    record = read_cubes(finished.results / "maps/fiducial/density.fits").provenance
    assert record["training"]["settings"]["seed"] == record["realizations"][1]["seed"] == 1
    catalog = hashlib.sha256((finished.results / "catalog.ecsv").read_bytes()).hexdigest()
    assert record["prediction"]["inputs"]["results/smoke/local/catalog.ecsv"] == f"sha256:{catalog}"
    assert record["packages"]["numpy"] == np.__version__
    assert set(metrics["test"]["survey"]) == {
        "fiducial",
        "noVpec",
        "paper",
        "linear regression",
        "smoothed counts",
        "Wiener filter",
    }
    table = pd.read_csv(finished.results / "tables/table3.csv")
    assert table.groupby("model").size().to_dict() == {"noVpec": 5, "diffH0": 5, "paper": 5}
    assert (table["mean"] > 0).all()
    assert healpy.read_map(finished.results / "maps/fiducial/sky.fits", field=None).shape == (5, 12 * 16**2)


def test_predict_repeats_the_workflow_whatever_the_realizations_and_their_jobs(finished, tmp_path):
    sources = [
        "--model",
        finished.results / "models/fiducial",
        "--catalog",
        finished.results / "catalog.ecsv",
        "--redshifts",
        finished.results / "outer/catalog.ecsv",
    ]
    finished.darkmap("predict", *sources, "--realizations", 6, "--samples", 39, "-o", tmp_path)
    with (
        fits.open(tmp_path / "density.fits") as one,
        fits.open(finished.results / "maps/fiducial/density.fits") as two,
    ):
        # Another number of threads rounds the float32 logarithms differently.
        np.testing.assert_allclose(one["LOG_STD"].data, two["LOG_STD"].data, rtol=1e-4, atol=5e-6)
        np.testing.assert_allclose(one["UPPER_95"].data, two["UPPER_95"].data, rtol=1e-3)
        assert (one["UPPER_95"].data > one["LOWER_95"].data).all()
        inner = [
            fits.getdata(folder / "density_inner.fits")
            for folder in (tmp_path, finished.results / "maps/fiducial")
        ]
        np.testing.assert_allclose(*inner, rtol=1e-2)
        assert one["LOG_STD"].data.mean() > 1e-4
        np.testing.assert_allclose(one[0].data, two[0].data, rtol=1e-3)
    outer = (
        fits.getdata(folder / "flow_outer.fits") for folder in (tmp_path, finished.results / "maps/fiducial")
    )
    np.testing.assert_allclose(*outer, atol=1)
    published, drawn = (
        read_arrays(finished.results / f"maps/fiducial/{name}.h5")["density"]
        for name in ("prediction", "samples")
    )
    np.testing.assert_allclose(read_arrays(tmp_path / "prediction.h5")["density"], published, rtol=1e-5)
    np.testing.assert_allclose(Map(finished.results / "maps/fiducial").density, drawn.mean(axis=0), rtol=1e-5)


@pytest.mark.parametrize("model", ["fiducial", "paper"])
def test_jax_makes_the_same_map_from_a_saved_model(finished, tmp_path, monkeypatch, model):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    sources = ["--model", finished.results / "models" / model, "--catalog", finished.results / "catalog.ecsv"]
    finished.darkmap("predict", *sources, "--realizations", 0, "--samples", 39, "-o", tmp_path)
    for layer in ("LOG_DENSITY", "SAMPLE")[: 1 + (model == "fiducial")]:
        expected = fits.getdata(finished.results / "maps" / model / "density.fits", layer)
        np.testing.assert_allclose(fits.getdata(tmp_path / "density.fits", layer), expected, 1e-3, 1e-3)


def test_a_run_prints_its_stages_makes_the_map_first_and_ends_with_the_result(finished):
    printed = (finished.folder / "first run.txt").read_text()
    assert len(printed.splitlines()) < 70 and "rule " not in printed
    assert "Simulating: 6 of 6" in printed and re.search(
        r"Validating: (\d+) of \1\n", printed.split("is ready")[1]
    )
    assert "Peak 1 has" in printed and printed.endswith("Open results/smoke/local/overview.html\n")
    assert "rule train:" in min(finished.folder.glob(".snakemake/log/*.log")).read_text()


def test_the_intervals_carry_their_measured_coverage(finished):
    card = json.loads((finished.results / "models/fiducial/card.json").read_text())
    measured, inner = card["coverage"], card["levels"]["inner"]["coverage"]
    for file, layer, expected in (
        ("density", "LOWER_68", measured["68_voxels"]),
        ("sky", "UPPER_68", measured["68_sky_pixels"]),
        ("flow", "V_SGX_LOWER_95", measured["95_velocity_components"]),
        ("density_inner", "LOWER_68", inner["68_voxels"]),
    ):
        assert fits.getval(finished.results / f"maps/fiducial/{file}.fits", "COVERAGE", layer) == expected
    masses = pd.read_csv(finished.results / "tables/masses.csv")
    assert (masses["coverage_95"] == measured["95_dense_spheres"]).all()
    assert (masses["true_mass"] > 0).all()
    page = (finished.results / "validation.md").read_text()
    assert len(links := re.findall(r"\]\((.+?)\)", page)) == 2
    assert all((finished.results / link).is_file() for link in links)


def test_an_unlike_catalogue_is_refused_but_only_recorded_for_the_papers_model(finished, tmp_path):
    table = read_catalog(finished.results / "catalog.ecsv").to_pandas()
    table.assign(e_dm=3 * table["e_dm"]).to_csv(tmp_path / "noisy.csv")
    sources = ["--model", finished.results / "models/fiducial", "--catalog", tmp_path / "noisy.csv"]
    output = finished.darkmap("predict", *sources, "-o", tmp_path / "maps", check=False)
    assert "mean error of the modulus" in output and "retrain" in output
    assert not (tmp_path / "maps").exists()
    maps = json.loads((finished.results / "metrics.json").read_text())["maps"]
    assert maps["paper"]["mismatches"] and not maps["fiducial"]["mismatches"]


def test_a_damaged_model_is_refused(copy):
    weights = copy.results / "models/fiducial/model.keras"
    weights.write_bytes(weights.read_bytes()[:-9])
    output = copy.darkmap(
        "predict",
        "--model",
        weights.parent,
        "--catalog",
        copy.results / "catalog.ecsv",
        "-o",
        "x",
        check=False,
    )
    assert "model.keras is not the file that its card describes" in output


def test_a_second_call_does_nothing_even_after_the_code_is_touched(finished):
    with ExitStack() as stack:
        for path in finished.package.rglob("*.py"):
            stack.enter_context(finished.edited(path, ""))
        assert "Nothing to be done" in finished.run()


def test_a_deleted_figure_is_the_only_job(copy):
    (copy.results / "figures/sky.png").unlink()
    assert copy.pending() == {"figure7"}


@pytest.mark.parametrize(
    ("module", "addition", "expected"),
    [
        (
            "report/style.py",
            "PAGE = 7.0",
            {"calibration_figure", "posterior_figure", "outer_figures", *FIGURES},
        ),
        ("local/results/figures/covariance.py", "COLUMN = 3.3", {"figure8"}),
        ("local/results/performance_table.py", "CAPTION = ''", {"table2", "local_overview"}),
        ("learn/training.py", "# Only a comment.", set()),
    ],
)
def test_an_edit_reruns_only_what_uses_it(finished, module, addition, expected):
    with finished.edited(module, addition):
        assert finished.pending() == expected


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("{realizations: 8}", {"realize", *AFTER_THE_MAPS}),
        ("{models: {diffH0: {h: 0.7}}}", {"predict", "products", "table1", *SUMMARIES}),
        ("{samples: 40}", {"sample", *AFTER_THE_MAPS}),
    ],
)
def test_a_changed_setting_reruns_only_what_depends_on_it(finished, setting, expected):
    assert finished.pending("--config", f"local={setting}") == expected


def test_more_test_cubes_retrain_nothing(finished):
    pending = finished.pending("--config", "local={splits: {test_cubes: 5}}")
    assert "score" in pending
    assert not pending & {"train", "simulate", "grid"}


def test_a_workstations_gpus_are_used_by_one_job_at_a_time(fresh, monkeypatch):
    (fresh.folder / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(fresh.folder), prepend=os.pathsep)
    output = fresh.run("--cores=2", "--full-output", "results/smoke/simulations/test/manifest.json")
    assert re.search(r"Provided resources: gpu=\D*1\b", output)


def test_a_bad_setting_stops_the_run_before_any_job(fresh):
    assert "local.cube.cels: unknown key" in fresh.run("--config", "local={cube: {cels: 8}}", check=False)
    assert not (fresh.folder / "results").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GLON,GLAT,DM,e_DM,Vgsr\n1,50,30,0.2,700\n", "no column for the B magnitude"),
        ("GLON,GLAT,DM,e_DM,Vgsr,Bmag\n1,5,30,0.2,700,10\n", "leaves no galaxy after the cuts"),
    ],
)
def test_a_bad_catalogue_stops_the_run_before_any_simulation(fresh, text, message):
    (fresh.folder / "mine.csv").write_text(text)
    assert message in fresh.run("--cores=1", "--config", "catalog=mine.csv", check=False)
    assert not (fresh.folder / "results/smoke/simulations").exists()


def test_a_killed_training_leaves_no_model_and_ends_with_the_same_weights(copy):
    target, log = (
        "results/smoke/local/training/fiducial",
        copy.folder / "results/smoke/logs/train/fiducial.log",
    )
    longer = (target, "--config", "local={models: {fiducial: {training: {steps_per_epoch: 100}}}}")

    def weights():
        with zipfile.ZipFile(copy.folder / target / "last.keras") as archive:
            return archive.read("model.weights.h5")

    copy.run(*longer)
    unbroken = weights()
    shutil.rmtree(copy.folder / target)
    with copy.start(*longer) as run:
        while not list(copy.results.glob("training/.unfinished/fiducial/*/state.h5")):
            assert run.poll() is None
            time.sleep(0.01)
    assert not (copy.folder / target).exists()
    assert "An earlier run was killed" in copy.run(*longer)
    assert "Resuming at step 100 of 200" in log.read_text()
    assert weights() == unbroken


@pytest.mark.parametrize("config", ["hong2021", "tng"])
def test_full_scale_configs_dry_run_with_no_data(fresh, config):
    pending = fresh.pending(config=config)
    assert pending >= {"download", "grid_part", "train", "table1", "table2", "table3", *FIGURES}
    assert ("simulate" in pending) == ("train_outer" in pending) == (config == "tng")
    assert fresh.output().count("rule train:") == 7


def test_a_job_that_cannot_fit_in_memory_is_refused(fresh):
    huge = "simulations={test: {particles: 1024, mesh_factor: 4}}"
    assert "GB of memory" in fresh.run(
        "results/smoke/simulations/test/manifest.json", "--config", huge, check=False
    )
