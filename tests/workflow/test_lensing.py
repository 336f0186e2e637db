import io
import json
import tarfile

import numpy as np
import pandas as pd
import pytest

RESULTS = "results/smoke/lensing"


@pytest.fixture(scope="module")
def done(package, installed, tmp_path_factory):
    run = installed(package, tmp_path_factory.mktemp("lensing"))
    run.run("lensing", "lensing_archive")
    return run


def test_every_product_says_that_its_maps_are_built_in(done):
    folder = done.folder / RESULTS
    figures = list(folder.glob("figures/*.png"))
    assert len(figures) == 8
    for path in (*figures, *folder.glob("tables/*"), folder / "metrics.json"):
        assert b"built-in light cones" in path.read_bytes(), path
    assert pd.read_csv(folder / "tables/table1.csv")["parameters"].sum() == 60_012
    assert not done.pending("lensing")


def test_an_archive_redraws_a_figure_and_classifies(done, fresh):
    with tarfile.open(done.folder / RESULTS / "archive.tar.gz") as archive:
        archive.extractall(fresh.folder, filter="data")
    fresh.darkmap("run", figure := f"{RESULTS}/figures/confusion_paper.png", "--configfile", "archive.yaml")
    assert (fresh.folder / figure).read_bytes() == (done.folder / figure).read_bytes()
    maps = (done.folder / RESULTS / "cones/fR/0/1").glob("2_z*.fits")
    assert "p_fR_0.1eV" in fresh.darkmap("classify", *maps, "--model", f"{RESULTS}/models/default_noise0")


def test_the_same_maps_as_a_users_files_give_the_same_scores(done, fresh):
    models = ["LCDM", "fR", "fR_0.1eV", "fR_0.15eV"]
    maps = {"files": f"{done.folder / RESULTS}/cones/{{model}}/0/{{box}}/{{sight}}_*.fits", "models": models}
    config = {"name": "smoke", "lensing": {"maps": maps, "repeats": 2, "reduce_jobs": 2, "repeat_jobs": 2}}
    (fresh.folder / "mine.json").write_text(json.dumps(config))
    fresh.darkmap("run", target := f"{RESULTS}/scores/default_noise0.35.json", "--configfile", "mine.json")
    here, there = (json.loads((run.folder / target).read_text())["scores"] for run in (fresh, done))
    assert here["confusion"] == there["confusion"]
    assert here["log_loss"] == pytest.approx(there["log_loss"], rel=1e-3)


def test_the_papers_config_trains_on_downloaded_cubes(fresh, serve, rng):
    server, cubes = serve(), io.BytesIO()
    np.save(cubes, (rng.random((4, 12, 2000)) + np.eye(4).repeat(500, axis=1)[:, None]).reshape(48, 20, 100))
    for name in ("pdf_j15", "pdf_j37", "pc_j15", "pc_j37"):
        server.files[f"/0ca7f30/data/sigma035/{name}.npy"] = cubes.getvalue()
    pending = fresh.pending("lensing", config="peel2019")
    assert {"lensing_figure9", "lensing_table1"} <= pending and not {
        "lensing_figure5",
        "lensing_reduce",
    } & pending
    target = "results/peel2019/lensing/scores/linear_noise0.35.json"
    fresh.run(target, "--config", "lensing={repeats: 2, repeat_jobs: 1}", config="peel2019")
    assert json.loads((fresh.folder / target).read_text())["scores"]["confusion"] == np.eye(4).tolist()
