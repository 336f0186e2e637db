"""The manual's commands, at the size of the smoke run."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace

import pytest
import yaml
from astropy.io import fits
from astropy.table import Table
from manual import DOCS, blocks


def follow(run, script, edit=None):
    """Run the commands, and `edit` the config that init wrote."""
    for line in script.splitlines():
        program, *args = shlex.split(line, comments=True)
        if program != "darkmap":
            subprocess.run([program, *args], cwd=run.folder, check=True)
        else:
            run.darkmap(*args)
        if args[0] == "init" and edit:
            (run.folder / args[-1]).write_text(json.dumps(edit))


def smoke(run):
    return yaml.safe_load((run.package / "_workflow/config/smoke.yaml").read_text())


def test_your_own_catalogue(copy, cf3, kt2017):
    shutil.copy(cf3, copy.folder / "galaxies.csv")
    setting = {"catalog": "galaxies.csv", "redshifts": str(kt2017)}
    assert not copy.pending("--config", "replace=true", *map("=".join, setting.items())) & {
        "simulate",
        "grid_part",
        "subcubes",
    }
    config = smoke(copy) | setting | {"replace": True}
    config["local"]["models"] |= {"noVpec": None, "diffH0": None}
    config["local"]["levels"] = {"inner": None}
    config["local"]["models"]["paper"]["h"] = 0.6777
    follow(copy, blocks("tutorials.md", "sh", "Your own catalogue"), config)
    metrics = json.loads((copy.results / "metrics.json").read_text())
    maps, trial = metrics["maps"], metrics["validation"]["cross_validation"]["methods"]
    assert set(trial) == {"zero peculiar velocity", "fiducial", "Gaussian process", "paper"}
    assert trial["Gaussian process"]["chi2_groups"] < trial["zero peculiar velocity"]["chi2_groups"]
    assert metrics["groups"][0]["group"] == "Virgo"
    assert (maps["fiducial"]["galaxies"], maps["paper"]["galaxies"]) == (1681, 1919)
    assert (
        fits.getval(copy.results / "maps/paper/density.fits", "CATALOG") == f"galaxies.csv with {kt2017.name}"
    )
    assert "NGC4486" in (copy.results / "viewer.html").read_text()

    table = Table.read(copy.results / "catalog.ecsv")
    table["b_mag"] += 0.5
    table["dm"] += 0.3
    table.write(copy.folder / "shifted.ecsv")
    files = ("--model", copy.results / "models/fiducial", "--catalog", "shifted.ecsv", "-o", "shifted")
    said = copy.darkmap("predict", *map(str, files), "--samples", "0")
    assert re.search(r"read at h = 0\.6[45]", said) and re.search(r"magnitudes are \+0\.[123]\d mag", said)


def test_tng_on_a_cluster(fresh):
    script = blocks("tutorials.md", "sh", "TNG on a cluster")
    init, check, dry_run, run = (line for line in script.splitlines() if line.startswith("darkmap"))
    follow(fresh, f"{init}\n{dry_run}")
    assert fresh.output().count("rule train:") == 7
    assert shlex.split(run, comments=True) == shlex.split(dry_run, comments=True)[:-1]
    assert "TNG_API_KEY" in fresh.darkmap(*shlex.split(check, comments=True)[1:], check=False)


def test_a_referee_redraws_every_figure_and_table(copy, tmp_path):
    author, *others = blocks("tutorials.md", "sh", "A referee").splitlines()
    (copy.folder / "mine.yaml").write_text(json.dumps(smoke(copy)))
    follow(copy, author)
    (referee := replace(copy, folder=tmp_path / "referee")).folder.mkdir()
    shutil.copy(copy.folder / "results/smoke/archive.tar.gz", referee.folder)
    follow(referee, others[0])
    assert not list(referee.folder.rglob("grid*")) and not list(referee.folder.rglob("*.png"))
    follow(referee, "\n".join(others[1:]))
    for path in (*copy.results.glob("tables/*"), *copy.results.glob("figures/*.png")):
        assert (referee.results / path.relative_to(copy.results)).read_bytes() == path.read_bytes(), path
    assert (referee.results / "models/fiducial/model.keras").exists()
    assert "Huchra" in (referee.folder / "results/smoke/README.md").read_text()
    assert "Kourkchi" in (referee.folder / "results/smoke/CITATION.cff").read_text()
    assert "mass_upper_95" in referee.output()


@pytest.mark.parametrize("name", ["queries.md", "outputs.md"])
def test_the_python_examples(finished, monkeypatch, name):
    monkeypatch.chdir(finished.folder)
    exec(blocks(name, "python"), found := {})
    results = {
        "outputs.md": "at_virgo",
        "queries.md": 'virgo["mass_median"].item()',
    }
    assert eval(results[name], found) > 0


def test_every_link_of_the_manual_leads_somewhere():
    for source in (*DOCS.glob("*.md"), DOCS.parent / "README.md", DOCS.parent / "config/README.md"):
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", source.read_text()):
            path = source.parent / target if target else source
            assert path.exists(), (source, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
            assert anchor in {re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings}, (
                source,
                anchor,
            )
