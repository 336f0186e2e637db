"""Which files belong to an input, judged by their names alone."""

import re
from pathlib import Path

from darkmap.errors import InputError

CHUNK_NAME = re.compile(r"(?P<stem>[^.].*)\.(?P<index>\d+)\.(?:hdf5|h5)")
HDF5_SUFFIXES = (".hdf5", ".h5")
NEW_SNAPSHOT, OLD_SNAPSHOT = (
    "snapshot_090.hdf5",
    "snap_033.hdf5",
)  # of CAMELS at z = 0, since and before March 2024
DESCRIPTION = "maps.json"  # beside maps that darkmap made


def table_files(path: Path) -> list[Path]:
    """Return a table, and where CDS would describe it."""
    return [path, path.with_name("ReadMe")]


def output_files(path: Path) -> list[Path]:
    """Return all chunks of a simulation's output that is given as one of its files or as their folder."""

    def stem(file: Path) -> str:
        return chunk["stem"] if (chunk := CHUNK_NAME.fullmatch(file.name)) else file.stem

    if path.is_dir():
        return sorted(file for file in path.glob("[!.]*") if file.suffix in HDF5_SUFFIXES)
    if path.suffix not in HDF5_SUFFIXES:
        return [path]
    return [file for file in output_files(path.parent) if stem(file) == stem(path)] or [path]


def suite_snapshots(suite: Path, subset: str, simulation: str | None = None) -> list[Path]:
    """Return the z = 0 snapshots of a set such as LH, or of one simulation, in any layout that CAMELS has had."""
    homes = (suite, suite / subset, *sorted(suite.glob(f"L*n*/{subset}")))
    folders = (
        folder
        for home in homes
        for folder in ([home / simulation] if simulation else sorted(home.glob(f"{subset}_*")))
    )
    paths = (folder / name for folder in folders for name in (NEW_SNAPSHOT, OLD_SNAPSHOT, "snapdir_090"))
    return [path for path in paths if path.exists()]


def find_snapshot(suite: Path, simulation: str) -> Path:
    """Return the z = 0 snapshot of a simulation such as LH_7."""
    subset = simulation.split("_")[0]
    if found := suite_snapshots(suite, subset, simulation):
        return found[0]
    raise InputError(
        f"{suite} has no {simulation}/{NEW_SNAPSHOT} or {OLD_SNAPSHOT}, directly or under {subset} or "
        f"L25n256/{subset}. Fetch it, or remove its row from the labels."
    )
