import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@dataclass
class Installed:
    """The built wheel, unpacked outside the checkout, and a folder to run it in."""

    package: Path
    folder: Path

    @contextmanager
    def launch(self, *args):
        """Start the darkmap command, and end it with all its children if the test does not wait for it."""
        command = [sys.executable, "-c", "from darkmap.cli import main; main()", *map(str, args)]
        environment = os.environ | {"PYTHONPATH": str(self.package.parent)}
        with (self.folder / "output.txt").open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def output(self):
        return (self.folder / "output.txt").read_text()

    def darkmap(self, *args, check=True):
        with self.launch(*args) as process:
            assert (process.wait() == 0) == check, self.output()[-6000:]
        return self.output()

    def arguments(self, args, config):
        return "run", *args, "--configfile", self.package / f"_workflow/config/{config}.yaml"

    def start(self, *args):
        return self.launch(*self.arguments(args, "smoke"))

    def run(self, *args, check=True, config="smoke"):
        return self.darkmap(*self.arguments(args, config), check=check)

    def pending(self, *args, **options):
        """Return the rules that a dry run lists, the target apart."""
        return set(re.findall(r"^(?:local)?rule (\w+):", self.run(*args, "--dry-run", **options), re.M)) - {
            "local",
            "multifield",
            "lensing",
        }

    @contextmanager
    def edited(self, module, addition):
        """Append to a module for a while. Its date is restored too, on which the caches of compiled code depend."""
        path = self.package / module
        original, state = path.read_text(), path.stat()
        try:
            path.write_text(f"{original}\n{addition}\n")
            yield
        finally:
            path.write_text(original)
            os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))

    @property
    def results(self):
        return self.folder / "results/smoke/local"


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True)
    return site / "darkmap"


@pytest.fixture(scope="session")
def installed():
    return Installed


@pytest.fixture
def fresh(package, tmp_path):
    return Installed(package, tmp_path)


@pytest.fixture(scope="session")
def finished(package, tmp_path_factory):
    """A finished smoke run, in a folder with an awkward name."""
    folder = tmp_path_factory.mktemp("run") / "Zo\N{LATIN SMALL LETTER E WITH ACUTE}'s maps"
    folder.mkdir()
    installed = Installed(package, folder)
    (folder / "first run.txt").write_text(installed.run())
    return installed


@pytest.fixture
def copy(finished, tmp_path):
    """That run, to change at will."""
    return Installed(finished.package, shutil.copytree(finished.folder, tmp_path / "copy"))
