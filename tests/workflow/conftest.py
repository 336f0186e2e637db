import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@dataclass
class Installed:
    """The built wheel, unpacked outside the checkout, and a folder to run it in."""

    package: Path
    folder: Path

    def darkmap(self, *args, check=True):
        result = subprocess.run(
            [sys.executable, "-c", "from darkmap.cli import main; main()", *map(str, args)],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.package.parent)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (result.returncode == 0) == check, result.stdout[-6000:]
        return result.stdout

    def run(self, *args, check=True):
        return self.darkmap(
            "run", *args, "--configfile", self.package / "_workflow/config/smoke.yaml", check=check
        )

    def pending(self, *args):
        """Return the rules that a dry run lists, the target apart."""
        return set(re.findall(r"^(?:local)?rule (\w+):", self.run(*args, "--dry-run"), re.M)) - {"local"}

    @property
    def results(self):
        return self.folder / "results/smoke/local"


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True)
    return site / "darkmap"


@pytest.fixture
def fresh(package, tmp_path):
    return Installed(package, tmp_path)


@pytest.fixture(scope="session")
def finished(package, tmp_path_factory):
    """A finished smoke run, in a folder with an awkward name."""
    folder = tmp_path_factory.mktemp("run") / "Zo\N{LATIN SMALL LETTER E WITH ACUTE} maps"
    folder.mkdir()
    installed = Installed(package, folder)
    installed.run()
    return installed


@pytest.fixture
def copy(finished, tmp_path):
    """That run, to change at will."""
    return Installed(finished.package, shutil.copytree(finished.folder, tmp_path / "copy"))
