import json
import shutil
from collections import namedtuple

import pytest
from click.testing import CliRunner

from darkmap.cli import main
from darkmap.cli.workflow import DATA_SETS
from darkmap.config import load_config
from darkmap.planning.needs import needs


@pytest.fixture
def darkmap(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)  # no Slurm and no GPU
    for name in ("TNG_API_KEY", "EAGLE_USER"):
        monkeypatch.delenv(name, raising=False)
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.mark.parametrize("data_set", DATA_SETS)
def test_each_new_config_is_sound_and_has_a_cost(darkmap, tmp_path, data_set):
    assert darkmap("init", data_set).exit_code == 0
    for analysis in ("local", "multifield", "lensing"):
        assert "all, one job at a time" in darkmap("check", analysis, "--configfile", "darkmap.yaml").output
    assert [path.name for path in tmp_path.iterdir()] == ["darkmap.yaml"]


def test_the_advised_commands_have_the_analysis_of_the_config(darkmap):
    assert "darkmap run multifield --configfile darkmap.yaml" in darkmap("init", "camels").output
    assert "download SIMBA" in darkmap("check", "--configfile", "darkmap.yaml").output


def test_init_overwrites_nothing(darkmap, tmp_path):
    (tmp_path / "darkmap.yaml").write_text("mine")
    assert "exists" in darkmap("init").output
    assert (tmp_path / "darkmap.yaml").read_text() == "mine"


def test_check_passes_the_quickstart_and_reports_every_fault_at_once(darkmap, box, tmp_path, monkeypatch):
    assert darkmap("check").exit_code == 0
    (tmp_path / "bad.csv").write_text("GLON,GLAT,DM\n1,2,30\n")
    (shutil.copytree(box / "groups_099", tmp_path / "groups") / "fof_subhalo_tab_099.3.hdf5").unlink()
    boxes = {
        "train": {"download": "TNG100-1"},
        "validation": {"snapshot": str(box / "snapdir_099"), "groups": "groups"},
        "test": {"seed": 3, "particles": 1024, "mesh_factor": 4},
    }
    (tmp_path / "mine.json").write_text(json.dumps({"simulations": boxes}))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1e9))
    result = darkmap("check", "--configfile", "mine.json", "--config", "name=mine", "catalog=bad.csv")
    assert result.exit_code == 1
    for fault in (
        "no column for the error",
        "TNG_API_KEY",
        "lacks 1 of 12 chunks",
        "Make room",
        "GB of memory",
    ):
        assert fault in result.output


@pytest.mark.parametrize(
    ("name", "gigabytes"), [("TNG100-1", 217), ("TNG300-2-Dark", 70), ("RefL0100N1504", 122)]
)
def test_a_download_takes_36_bytes_a_particle(name, gigabytes):
    config = load_config(
        {"simulations": {"train": {"download": name}, "validation": {"seed": 1}, "test": {"seed": 2}}}
    )
    assert round(needs(config, "local", 0)[0].disk / 1e3) == gigabytes
