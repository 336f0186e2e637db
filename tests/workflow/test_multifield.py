import io
import json
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest

RESULTS = "results/smoke/multifield"


@pytest.fixture(scope="module")
def done(package, installed, tmp_path_factory):
    run = installed(package, tmp_path_factory.mktemp("multifield"))
    run.run("multifield")
    return run


def test_every_product_is_labelled_as_a_stand_in(done):
    folder = done.folder / RESULTS
    figures = list(folder.glob("figures/*.png"))
    assert len(figures) == 9
    for path in (*figures, *folder.glob("tables/*"), folder / "metrics.json"):
        assert b"stand-in for hydrodynamics" in path.read_bytes(), path
    models = json.loads((folder / "metrics.json").read_text())["models"]
    assert list(models["T"]["tests"]["jets"]["parameters"]) == ["Omega_m", "sigma_8"]
    both = models["searched"]
    assert "thermal" in both["simulation"] and "shells" in both["simulation"]
    assert list(both["baselines_by_suite"]["shells"]["power_spectrum"]) == ["Omega_m", "sigma_8"]
    assert len(pd.read_csv(folder / "models/searched/trials.csv")) == 2


def test_the_mean_of_the_total_mass_follows_each_label(done):
    folder = done.folder / RESULTS / "suites/thermal/maps"
    means = np.load(folder / "Maps_Mtot_thermal_LH_z=0.00.npy").reshape(8, -1).mean(axis=1, dtype=float)
    omega_m = np.loadtxt(folder / "params_LH_thermal.txt", usecols=1)
    np.testing.assert_allclose(means, omega_m * 2.77536627e11 * 5, rtol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "made", "kept"),
    [
        ("steps: 3, pixels: 16, jobs", "steps: 4, pixels: 16, jobs", "simulate", "design"),
        ("{width: 4}", "{width: 5}", "train", "baselines"),
        ("trials: 2", "trials: 3", "trial", "train"),
    ],
)
def test_a_changed_setting_reruns_what_depends_on_it(done, old, new, made, kept):
    configs = done.package / "_workflow/config"
    assert not done.pending("multifield")
    (configs / "changed.yaml").write_text((configs / "smoke.yaml").read_text().replace(old, new))
    pending = done.pending("multifield", config="changed")
    assert f"multifield_{made}" in pending and f"multifield_{kept}" not in pending


def test_an_archive_redraws_a_figure_without_the_maps(done, fresh):
    done.run("multifield_archive")
    with tarfile.open(done.folder / RESULTS / "archive.tar.gz") as archive:
        archive.extractall(fresh.folder, filter="data")
    assert "multifield_figure3" in fresh.darkmap("run", "multifield", "-n", "--configfile", "archive.yaml")
    fresh.darkmap("run", figure := f"{RESULTS}/figures/twins.png", "--configfile", "archive.yaml")
    assert (fresh.folder / figure).read_bytes() == (done.folder / figure).read_bytes()


def test_downloaded_maps_and_maps_on_disk_give_the_same_baselines(done, fresh, serve):
    server, maps = serve(), done.folder / RESULTS / "suites/thermal/maps"
    labels = io.BytesIO()
    np.savetxt(labels, np.loadtxt(maps / "params_LH_thermal.txt", usecols=range(1, 7)), "%.5f")
    temperature = maps / "Maps_T_thermal_LH_z=0.00.npy"
    server.files["/CMD/2D_maps/data/SIMBA/params_LH_SIMBA.txt"] = labels.getvalue()
    server.files["/CMD/2D_maps/data/SIMBA/Maps_T_SIMBA_LH_z=0.00.npy"] = temperature.read_bytes()
    shutil.copytree(maps, fresh.folder / "my maps")
    held = {"validation": 2, "test": 2}
    suites = {"public": {"download": "SIMBA", **held}, "mine": {"maps": "my maps", "name": "thermal", **held}}
    config = {"suites": suites, "models": {name: {"suite": name, "fields": ["T"]} for name in suites}}
    (fresh.folder / "mine.json").write_text(json.dumps({"name": "smoke", "multifield": config}))
    targets = [f"{RESULTS}/scores/{name}/baselines.json" for name in suites]

    fresh.darkmap("run", *targets, "--configfile", "mine.json")

    expected = json.loads((done.folder / RESULTS / "scores/T/baselines.json").read_text())["scores"]
    for target in targets:
        found = json.loads((fresh.folder / target).read_text())["scores"]
        assert found["power_spectrum"]["sigma_8"] == pytest.approx(
            expected["power_spectrum"]["sigma_8"], rel=1e-3
        )


def test_the_full_scale_config_dry_runs_with_no_data(fresh):
    output = fresh.run("multifield", "--dry-run", "--quiet", "rules", "--profile", "slurm", config="camels")
    assert ["multifield_trial", "750"] in map(str.split, output.splitlines())
