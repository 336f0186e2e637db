import json
import os
import shutil
from pathlib import Path

import pytest

from darkmap.cli.workflow import ROOT
from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog, write_catalog
from darkmap.io.layouts import output_files
from darkmap.io.provenance import checksum
from darkmap.runs.contents import altered, content
from darkmap.runs.run import Run

MODEL, TRAINING = "results/cf3/local/models/fiducial", "results/cf3/local/training/fiducial"
DUE = {TRAINING: [MODEL, TRAINING]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "b.csv"):
        Path(name).write_text(f"PGC,Bmag\n1,12  # {name}")


def run(*arguments, files=()):
    return Run(ROOT, list(map(Path, files)), arguments)


@pytest.fixture
def finished():
    run("name=cf3", "catalog=a.csv", "local={models: {fiducial: {training: {epochs: 7}}}}").start(DUE)
    Path(MODEL).mkdir(parents=True)


def test_naming_a_run_is_enough_and_changes_lie_over_what_it_remembers(finished):
    config = run("name=cf3").config
    assert (config.catalog, config.local.models["noVpec"].training.epochs) == ("a.csv", 7)
    run("name=cf3", "local={models: {fiducial: {training: {epochs: 9}}}}").start(DUE)
    assert run("name=cf3").config.local.models["noVpec"].training.epochs == 9
    assert run("name=other").config.catalog == "mock"


def test_a_run_from_a_file_remembers_it_without_the_quickstarts_models():
    Path("mine.yaml").write_text("name: mine\nlocal: {models: {fiducial: {}}}")
    run(files=["mine.yaml"]).start({})
    assert list(run("name=mine").config.local.models) == ["fiducial"]


@pytest.mark.parametrize(
    "change",
    [
        "catalog=b.csv",
        "catalog=mock",
        "redshifts=b.csv",
        "simulations={train: {seed: 9}}",
        "local={splits: {train: test}}",
    ],
)
def test_another_catalogue_or_simulation_is_refused_unless_it_is_to_replace_the_run(finished, change):
    with pytest.raises(InputError, match=r"results/cf3 was made with .* replace=true"):
        run("name=cf3", change)
    run("name=cf3", change, "replace=true").start(DUE)
    assert not run("name=cf3", change).config.replace


def test_a_file_that_omits_the_catalogue_does_not_switch_to_the_mock(finished):
    with pytest.raises(InputError, match=r"catalog = a\.csv"):
        run("name=cf3", files=[ROOT / "config/smoke.yaml"])


def test_a_run_without_results_takes_another_catalogue():
    run("name=cf3", "catalog=a.csv").start({})
    assert run("name=cf3", "catalog=b.csv").config.catalog == "b.csv"


def test_another_spelling_of_a_path_changes_nothing(finished):
    assert run("name=cf3", f"catalog={Path('a.csv').absolute()}").config == run("name=cf3").config


def test_a_run_of_format_1_keeps_its_catalogue_and_its_models(stored, provenance):
    made = provenance | {
        "settings": {
            "source": "a.csv",
            "redshifts": "resources/kt2017/table3.dat",
            "label": "",
            "columns": {},
        }
    }
    write_catalog(Path("results/cf3/local/catalog.ecsv"), read_catalog(stored / "catalog.ecsv")[:3], made)
    shutil.copytree(stored / "local/fiducial", MODEL)
    named = run("name=cf3")
    assert (named.config.catalog, named.config.redshifts) == ("a.csv", "kt2017")
    with pytest.raises(InputError, match="retrain=false"):
        named.start(DUE)
    with pytest.raises(InputError, match="replace=true"):
        run("name=cf3", "catalog=mock")


def test_after_an_upgrade_the_answer_decides_and_keeping_lasts_while_the_settings_do(finished, monkeypatch):
    monkeypatch.setattr(Run, "release", "a later one")
    run("name=cf3").start({})
    with pytest.raises(InputError, match=f"since it trained {MODEL}"):
        run("name=cf3").start(DUE)
    run("name=cf3", "retrain=false").start({})
    assert run("name=cf3").unless_kept("results/cf3/local/models") == "(?!fiducial$)"
    assert not run("name=cf3", "seed=2").keeps_models
    run("name=cf3", "retrain=true").start(DUE)
    assert not run("name=cf3").keeps_models


@pytest.mark.parametrize("name", ["2027_01", "007", "1.10", "1e3", "0x10", "2027", "2027-01-05", "nan"])
def test_a_name_keeps_its_spelling(name):
    Path("mine.yaml").write_text(
        f"name: {name}\nlocal:\n  models:\n    fiducial: {{h: 0.70}}\n    {name}: {{}}"
    )
    for config in (
        run(f"name={name}", f"local={{models: {{{name}: {{like: paper}}}}}}").config,
        run(files=["mine.yaml"]).config,
    ):
        assert config.name == name and name in config.local.models
    assert config.local.models["fiducial"].h == 0.7


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("simulations={trian: {seed: 5}}", "Did you mean train"),
        ("local={models: {fiducal: {training: {epochs: 9}}}}", "Did you mean fiducial"),
        ("local={models: {novpec: {h: 0.7}}}", "Did you mean noVpec"),
        ("local={models: {papr: null}}", "has no papr"),
        ("multifield={suites: {termal: {simulations: 600}}}", "Did you mean thermal"),
        ("lensing={classifiers: {defualt: {planes: 1}}}", "Did you mean default"),
    ],
)
def test_a_misspelt_name_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        run(change)


def test_what_is_added_on_purpose_or_unused_is_remarked():
    assert run("local={models: {paper2: {like: paper}, noVpec: null}}").remarks == [
        "Adding paper2 to local.models."
    ]
    assert (
        "test2" in run("simulations={test2: {seed: 8}}", "local={splits: {test: test2}}").config.simulations
    )
    assert "No model uses the simulation spare." in run("simulations={spare: {seed: 8}}").remarks


def test_an_input_among_the_runs_outputs_is_refused(finished):
    own = Path("results/cf3/local/catalog.ecsv")
    own.touch()
    Path("link.csv").symlink_to(own)
    for path in (own, own.absolute(), "link.csv"):
        with pytest.raises(InputError, match="among the outputs"):
            run("name=cf3", f"catalog={path}", "replace=true")
    assert run("name=other", f"catalog={own}").config.catalog == str(own)


def test_content_follows_the_bytes_and_not_the_dates():
    first, dates = content(["a.csv"]), Path("a.csv").stat()
    Path("a.csv").touch()
    assert content(["a.csv"]) == first
    os.utime("b.csv", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    Path("b.csv").replace("a.csv")
    assert content(["a.csv"]) != first


def test_a_box_that_is_named_by_one_chunk_counts_with_all_of_them():
    chunks = [Path(f"snap_099.{index}.hdf5") for index in range(3)]
    for path in (*chunks, Path("snap_098.0.hdf5")):
        path.touch()
    assert output_files(chunks[1]) == chunks


def test_a_download_counts_as_altered_only_if_it_differs_from_its_receipt():
    Path("receipt.json").write_text(json.dumps({"checksums": {"a.csv": checksum(Path("a.csv"))}}))
    assert not altered("receipt.json", ["a.csv"]) and not altered("absent.json", ["a.csv"])
    Path("b.csv").replace("a.csv")
    assert altered("receipt.json", ["a.csv"])
    Path("a.csv").unlink()
    assert not altered("receipt.json", ["a.csv"])
