import os
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from darkmap.io.provenance import record
from darkmap.local.boxes.galaxies import extract_galaxies
from darkmap.local.boxes.grid_jobs import grid_part, reduce_grid
from darkmap.local.boxes.inspection import inspect_box
from darkmap.local.boxes.subcubes import choose_subcubes
from darkmap.local.settings import Observers
from darkmap.simulate.settings import Universe
from darkmap.simulate.universe import simulate

pytest_plugins = ["browser", "servers"]
# The tests run in two processes, so the libraries' own threads would only spin.
os.environ |= dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file in one process, and with it all that share the costly smoke run."""
    items.sort(key=lambda item: item.path.name == "test_slurm.py")  # last, when it has the cores to itself
    for item in items:
        shares = item.path.name in (
            "test_smoke.py",
            "test_slurm.py",
            "test_manual.py",
            "test_report.py",
            "test_safeguards.py",
            "test_outer.py",
        )
        item.add_marker(pytest.mark.xdist_group("smoke" if shares else item.path.stem))
        if item.path.parent.name == "workflow":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("DARKMAP_TEST_DATA")
    if not folder:
        pytest.skip("set DARKMAP_TEST_DATA to the folder of real files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def cf3(real_data):
    return real_data / "catalogs/cf3_joined_kt2017.csv"


@pytest.fixture(scope="session")
def kt2017(real_data):
    return real_data / "catalogs/kt2017/table3.dat.gz"


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """What the release of format 1 wrote."""
    folder = tmp_path_factory.mktemp("stored")
    for path in Path(__file__).parent.glob("formats/format-1*.tar.xz"):
        with tarfile.open(path) as packed:
            packed.extractall(folder, filter="data")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(20210528)


@pytest.fixture(scope="session")
def provenance():
    return record({}, []) | {"catalog": "a test catalogue", "simulation": "a test box"}


def simulated(folder, **universe):
    simulate(
        universe=Universe(steps=10, **universe), snapshot=folder / "snapdir_099", groups=folder / "groups_099"
    )
    return folder


@pytest.fixture(scope="session")
def box(tmp_path_factory):
    """The output folder of a small built-in box."""
    return simulated(tmp_path_factory.mktemp("box"), seed=5, box=60, particles=64, chunks=12)


@pytest.fixture(scope="session")
def split_files(box, provenance):
    return prepared(box, provenance, count=12)


@pytest.fixture(scope="session")
def training_files(tmp_path_factory, provenance):
    return prepared(
        simulated(tmp_path_factory.mktemp("box"), seed=6, box=90, particles=96), provenance, count=None
    )


@pytest.fixture(scope="session")
def inner_grid(split_files, provenance):
    folder = split_files[0].parent
    return gridded(folder / "manifest.json", 0.625, folder / "inner.h5", provenance)


def gridded(manifest, voxel, grid, provenance):
    part = grid.with_suffix(".part")
    grid_part(manifest=manifest, output=part, scheme="cic", voxel=voxel, job=0, jobs=1, provenance=provenance)
    reduce_grid(manifest=manifest, parts=[part], output=grid, scheme="cic", provenance=provenance)
    return grid


def prepared(box, provenance, count):
    """Galaxies, grid and subcubes of a box, for cubes of 40 Mpc/h and 32 voxels."""
    galaxies, grid, subcubes = files = [box / name for name in ("galaxies.h5", "grid.h5", "subcubes.h5")]
    manifest = box / "manifest.json"
    inspect_box(
        snapshot=box / "snapdir_099", groups=box / "groups_099", output=manifest, provenance=provenance
    )
    extract_galaxies(manifest=manifest, output=galaxies, provenance=provenance)
    gridded(manifest, 1.25, grid, provenance)
    choose_subcubes(
        galaxies=galaxies,
        output=subcubes,
        split="test",
        sharing=["test"],
        holdout=0,
        count=count,
        side=40,
        cells=32,
        observers=Observers(),
        symmetries=48,
        seed=1,
        provenance=provenance,
    )
    return files


@pytest.fixture
def write_chunks(tmp_path):
    """Write lists of positions as the chunks of a snapshot, without the package's writer.

    The masses are scaled to add up to Omega_m, for a box of `side` in Mpc/h.
    """

    def write(parts, *, header=(), groups=(), masses=None, stem="snap_099", side=10, **dataset):
        whole = dict(header).get("Omega0") or 0.3
        unit = whole * 27.7537 * side**3 / sum(map(np.sum, masses) if masses else map(len, parts))
        folder = tmp_path / "snapdir"
        folder.mkdir(exist_ok=True)
        for index, part in enumerate(parts):
            with h5py.File(folder / f"{stem}.{index}.hdf5", "w") as file:
                attributes = {
                    "BoxSize": 10_000.0,
                    "Redshift": 2.2e-16,
                    "HubbleParam": 0.7,
                    "Omega0": 0.3,
                    "NumFilesPerSnapshot": len(parts),
                    "NumPart_ThisFile": np.int32([0, len(part), 0, 0, 0, 0]),
                    "NumPart_Total": np.uint32([0, sum(map(len, parts)), 0, 0, 0, 0]),
                    "MassTable": [0, 0.0 if masses else unit, 0, 0, 0, 0],
                    **dict(header),
                }
                for name, values in {"Header": attributes, **dict(groups)}.items():
                    file.create_group(name).attrs.update({k: v for k, v in values.items() if v is not None})
                if len(part):
                    file.create_dataset("PartType1/Coordinates", data=part, **dataset)
                    if masses:
                        file["PartType1/Masses"] = masses[index] * unit
        return folder

    return write
