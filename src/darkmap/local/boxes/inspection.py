"""Checking a box's files before hours are spent on them."""

from dataclasses import replace
from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.settings import LengthUnit
from darkmap.io.snapshot import Snapshot, open_snapshot
from darkmap.io.store import read_document, write_document
from darkmap.io.subhaloes import count_subhaloes

LATEST_REDSHIFT = 0.02


def inspect_box(
    *,
    snapshot: Path,
    groups: Path,
    output: Path,
    provenance: Provenance,
    length_unit: LengthUnit | None = None,
    label: str | None = None,
) -> None:
    """Read every header, and write the manifest from which later stages find the files and their sizes."""
    source = open_snapshot(snapshot, length_unit=length_unit)
    if (redshift := 1 / source.frame.scale_factor - 1) > LATEST_REDSHIFT:
        raise InputError(f"{snapshot} is at z = {redshift:.3g}. The local map needs the snapshot at z = 0.")
    subhaloes = count_subhaloes(groups, source, length_unit)
    manifest = {
        "snapshot": str(snapshot),
        "groups": str(groups),
        "length_unit": length_unit,
        "box": source.frame.box,
        "particles": sum(source.counts),
        "lattice": bool(source.lattice),
        "subhaloes": subhaloes,
        "checksums": {"snapshot": checksum(*source.paths), "groups": checksum(groups)},
    }
    write_document(output, manifest, provenance | {"simulation": label or source.name})


def open_box(manifest: Path) -> Snapshot:
    """Return the snapshot of a manifest, under the manifest's name for it."""
    found = read_document(manifest)
    source = open_snapshot(Path(found["snapshot"]), length_unit=found["length_unit"])
    return replace(source, name=found.provenance["simulation"])
