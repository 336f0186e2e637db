import re
import subprocess
import sys

import h5py
import numpy as np
import pytest
from astropy.table import Table
from click.testing import CliRunner

from darkmap.cli import main
from darkmap.cli.workflow import ROOT


def darkmap(*args):
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def test_settings_and_help_import_no_numerical_library():
    code = "import sys, darkmap.cli, darkmap.config, darkmap.local.plan; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("weighted", [False, True])
def test_grid_equals_a_histogram_over_its_mean(write_chunks, rng, tmp_path, weighted):
    parts = [rng.uniform(0, 10_000, (size, 3)) * [1, 0.5, 0.8] for size in (400, 0, 300)]
    masses = [rng.uniform(1e-4, 2e-4, len(part)) for part in parts] if weighted else None
    result = darkmap(
        "grid", write_chunks(parts, masses=masses), "--cells", 5, "--scheme", "ngp", "-o", tmp_path / "g.h5"
    )
    assert result.exit_code == 0
    weights = np.concatenate(masses) if weighted else None
    expected = np.histogramdd(np.concatenate(parts), 5, [(0, 10_000)] * 3, weights=weights)[0]
    with h5py.File(tmp_path / "g.h5") as file:
        np.testing.assert_allclose(file["density"], expected / expected.mean(), rtol=1e-6)


def test_grid_refuses_what_cannot_fit_or_would_destroy_its_input(write_chunks, rng, tmp_path):
    folder = write_chunks([rng.random((3, 3)), rng.random((3, 3))])
    assert "GB of memory" in darkmap("grid", folder, "--cells", 10**5, "-o", tmp_path / "g.h5").output
    assert "also an input" in darkmap("grid", folder, "--cells", 4, "-o", folder / "snap_099.1.hdf5").output


def test_catalog_writes_every_row_and_prints_the_cuts(cf3, tmp_path):
    result = darkmap("catalog", cf3, "-o", tmp_path / "cf3.ecsv")
    assert "1,681 kept" in result.output
    table = Table.read(tmp_path / "cf3.ecsv")
    assert table.colnames == ["pgc", "glon", "glat", "dm", "e_dm", "v_gsr", "b_mag", "k_mag", "name"]
    assert (len(table), table["b_mag"].count()) == (17_647, 2920)


@pytest.mark.parametrize(
    ("args", "variable", "options"),
    [
        (["figure6", "--config", "name=a"], "", ["--cores=all"]),
        (["-nc4"], "", []),
        (["--profile", "slurm"], "", [f"--profile={ROOT / 'slurm'}"]),
        (["--profile=slurm"], "", [f"--profile={ROOT / 'slurm'}"]),
        ([], "slurm", [f"--profile={ROOT / 'slurm'}"]),
        ([], "site", ["--profile=site"]),
        (["--profile", "none"], "slurm", ["--profile=none", "--cores=all"]),
    ],
)
def test_a_profile_is_found_however_it_is_named_and_is_not_capped(
    monkeypatch, tmp_path, args, variable, options
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SNAKEMAKE_PROFILE", variable)
    monkeypatch.setenv("DARKMAP_BRIEF", "")
    monkeypatch.setattr("snakemake.cli.main", lambda command: launched.extend(command))
    launched = []
    darkmap("run", *args)
    assert [word for word in launched if word.startswith(("--profile", "--cores"))] == options


def test_help_is_ours_and_no_summary_is_cut_off():
    assert "..." not in darkmap("--help").output.split("Commands:")[1]
    text = darkmap("run", "figure6", "--help").output
    assert len(text.splitlines()) < 40 and all(
        word in text for word in ("figure1", "archive", "lensing", "--dry-run")
    )


def test_a_parents_galaxies_are_not_said_to_be_removed(cf3, kt2017, tmp_path):
    output = darkmap("catalog", cf3, "--redshifts", kt2017, "-o", tmp_path / "cf3.ecsv").output
    assert re.search(r"12,0\d\d with only a redshift", output) and "removed" not in output
