"""No result is stale, and none is lost."""

import json
import os
import re
import shutil
import tarfile

import pytest

from darkmap.local.network.card import read_card

MANIFEST = "results/smoke/simulations/mine/manifest.json"


def test_naming_a_finished_run_is_enough(copy):
    (copy.results / "figures/slices.png").unlink()
    assert "Jobs to run: 1." in copy.darkmap("run", "figure6", "--config", "name=smoke")
    assert "replace=true" in copy.darkmap("run", "--config", "name=smoke", "catalog=cf3", check=False)


def test_a_replaced_catalogue_or_chunk_is_noticed_and_a_new_date_is_not(fresh, stored, box):
    shutil.copy(stored / "catalog.ecsv", catalog := fresh.folder / "mine.ecsv")
    for name in ("snapdir_099", "groups_099"):
        shutil.copytree(box / name, fresh.folder / name)
    chunk = fresh.folder / "snapdir_099/snap_099.7.hdf5"
    files = "simulations={mine: {snapshot: snapdir_099/snap_099.0.hdf5, groups: groups_099}}"
    arguments = ("catalog", MANIFEST, "--config", "catalog=mine.ecsv", files)
    fresh.run(*arguments)
    for path in (catalog, chunk):
        path.touch()
    assert not fresh.pending(*arguments)
    for path in (catalog, chunk):
        path.write_bytes(path.read_bytes()[:-2] + b"7\n")
        os.utime(path, (0, 0))
    assert fresh.pending(*arguments) == {"catalog", "inspect"}


def test_an_upgrade_asks_before_it_discards_a_model(copy):
    weights = (model := copy.results / "models/fiducial/model.keras").stat().st_mtime_ns
    (copy.results / "figures/history.png").unlink()
    with copy.edited("learn/muon.py", "UPDATE_RMS = 0.3"):
        assert "retrain=false" in copy.run(check=False)
        copy.run("figure3", "--config", "retrain=false")
        assert copy.pending() == {"range_test", "figure2"}
        assert "train" in copy.pending("--config", "retrain=true")
    assert model.stat().st_mtime_ns == weights


def test_a_model_has_its_own_h_and_that_of_its_box(finished):
    card = read_card(finished.results / "models/paper")[0]
    assert (card.h, card.simulation_h) == (0.7, 0.6774)
    assert "train" not in finished.pending("--config", "local={models: {paper: {h: 0.72}}}")


def test_an_archive_needs_none_of_the_surveys_that_it_names(copy):
    surveys = ("archived=true", "redshifts=[kt2017, elsewhere/2mrs.dat]")
    assert "outer_figures" in copy.pending("outer_figures", "--force", "--config", *surveys)


def test_an_archive_of_format_1_redraws_its_results(fresh, stored):
    with tarfile.open(stored / "archive.tar.gz") as archive:
        archive.extractall(fresh.folder, filter="data")
    fresh.darkmap("run", "--configfile", "archive.yaml")
    assert json.loads((fresh.results / "metrics.json").read_text())["systematics"]
    assert (fresh.results / "figures/slices.png").is_file()


@pytest.mark.parametrize(("gres", "asked"), [("null", "gpu=1"), ("gpu:a100", "gres=gpu:a100:1")])
def test_one_setting_routes_every_gpu_rule_from_a_home_that_cannot_be_written(
    fresh, monkeypatch, gres, asked
):
    monkeypatch.setenv("HOME", os.devnull)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("SNAKEMAKE_PROFILE", "slurm")
    arguments = (
        "local",
        "multifield",
        "lensing",
        "-n",
        "--cores",
        "64",
        "--default-resources",
        "slurm_partition=plain",
    )
    output = fresh.run(*arguments, "--config", f"cluster={{gpu_partition: cards, gres: {gres}}}")
    routed = set()
    for rule, job in re.findall(r"^rule (\w+):\n((?:    .*\n)+)", output, re.M):
        requests = re.findall(r"\b(?:gpu|gres)=[\w:]+", job)
        assert requests in ([], [asked]) and f"slurm_partition={'cards' if requests else 'plain'}" in job
        routed |= {rule} if requests else set()
    assert routed == {
        "train",
        "train_level",
        "train_outer",
        "calibrate",
        "range_test",
        "score",
        "nulls",
        "sample",
        "realize",
    } | {*("multifield_train", "multifield_trial", "multifield_score", "lensing_train")}
    assert "threads: 8" in output
