"""IllustrisTNG's web API: the dark matter's positions and velocities, and a few fields of the group catalogue."""

import json
import logging
import os
from functools import partial
from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.chunks import attribute, first_rows
from darkmap.io.download.transfer import UnavailableError, fetch, secret
from darkmap.io.groups import open_groups
from darkmap.io.snapshot import COORDINATES, VELOCITIES, open_snapshot
from darkmap.io.store import create_hdf5, open_hdf5
from darkmap.progress import progress

FIELDS = (
    "Subhalo/SubhaloPos",
    "Subhalo/SubhaloVel",
    "Subhalo/SubhaloMassType",
    "Subhalo/SubhaloStellarPhotometrics",
    "Subhalo/SubhaloFlag",
    "Group/GroupFirstSub",
)
TOTALS = {"Subhalo": "Nsubgroups", "Group": "Ngroups"}

log = logging.getLogger(__name__)


def download_tng(run: str, snapshot: Path, groups: Path) -> None:
    """Fetch snapshot 99 of a run into two folders."""
    api = os.environ.get("DARKMAP_TNG_URL", "https://www.tng-project.org/api")
    files = f"{api}/{run}/files"
    key = {"api-key": secret("TNG_API_KEY", "the key of your account at tng-project.org")}
    staging = groups.with_name(f".{groups.name}.arriving")

    def chunk_count(kind: str) -> int:
        fetch(f"{files}/{kind}-99/", staging / f"{kind}.json", _listed, key)
        return _listed(staging / f"{kind}.json")

    def fetch_group_chunks() -> None:
        chunks = chunk_count("groupcat")
        for chunk in progress(range(chunks), "catalogue chunks", chunks):
            path = groups / f"fof_subhalo_tab_099.{chunk}.hdf5"
            fetch(f"{files}/groupcat-99.{chunk}.hdf5", path, _check_group_chunk, key)

    try:
        open_groups(groups)
    except InputError:
        if any(groups.glob("*.hdf5")):
            fetch_group_chunks()
        else:
            try:
                _download_fields(files, staging, groups, key)
            except UnavailableError as error:
                log.info("%s Fetching the catalogue's whole chunks instead.", error)
                fetch_group_chunks()
    open_groups(groups)

    chunks = chunk_count("snapshot")
    for chunk in progress(range(chunks), "snapshot chunks", chunks):
        path = snapshot / f"snap_099.{chunk}.hdf5"
        url = f"{files}/snapshot-99.{chunk}.hdf5?dm=Coordinates,Velocities"
        fetch(url, path, _check_snapshot_chunk, key)
    open_snapshot(snapshot)
    for field in staging.glob("*.hdf5"):
        field.unlink()


def _download_fields(files: str, staging: Path, groups: Path, key: dict[str, str]) -> None:
    """Fetch each field for the whole box, and join them as a catalogue of one chunk."""
    first = staging / "fof_subhalo_tab_099.0.hdf5"
    fetch(f"{files}/groupcat-99.0.hdf5", first, _check_group_chunk, key)
    with open_hdf5(first) as file:
        totals = {kind: attribute(file, f"Header/{name}_Total") for kind, name in TOTALS.items()}
        fields = [field for field in FIELDS if field in file]  # dark runs have no flag and no magnitudes
    if FIELDS[0] not in fields:
        raise UnavailableError(f"{first} has no subhaloes to tell which fields exist.")
    parts = {field: staging / f"{field.split('/')[1]}.hdf5" for field in fields}
    for field, part in parts.items():
        kind, name = field.split("/")
        fetch(f"{files}/groupcat-99/?{kind}={name}", part, partial(_check_rows, field, totals[kind]), key)
    with atomic(groups) as draft, open_hdf5(first) as model:
        draft.mkdir()
        with create_hdf5(draft / first.name) as joined:
            for group in {"Header", "Parameters"} & set(model):
                model.copy(group, joined)
            joined["Header"].attrs.update(
                {f"{name}_ThisFile": totals[kind] for kind, name in TOTALS.items()}, NumFiles=1
            )
            for field, part in parts.items():
                with open_hdf5(part) as file:
                    joined[field] = file[field][()]


def _listed(path: Path) -> int:
    try:
        listing = json.loads(path.read_bytes())
        return len(listing["files"] if isinstance(listing, dict) else listing)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is no list of files") from error


def _check_rows(field: str, rows: int, path: Path) -> None:
    with open_hdf5(path) as file:
        first_rows(file, field, rows)


def _check_group_chunk(path: Path) -> None:
    with open_hdf5(path) as file:
        first_rows(file, FIELDS[0], attribute(file, "Header/Nsubgroups_ThisFile"))


def _check_snapshot_chunk(path: Path) -> None:
    with open_hdf5(path) as file:
        for dataset in (COORDINATES, VELOCITIES[0]):
            first_rows(file, dataset, attribute(file, "Header/NumPart_ThisFile")[1])
