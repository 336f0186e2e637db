"""The galaxies of a box that a mock catalogue can contain."""

from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.io.chunks import require_same
from darkmap.io.groups import read_groups
from darkmap.io.provenance import Provenance
from darkmap.io.settings import LengthUnit
from darkmap.io.snapshot import open_snapshot
from darkmap.io.store import write_arrays
from darkmap.simulate.abundance import FAINTEST


def extract_galaxies(
    *,
    groups: Path,
    snapshot: Path,
    output: Path,
    provenance: Provenance,
    length_unit: LengthUnit | None = None,
) -> None:
    """Store the galaxies brighter than `FAINTEST`, after checking that they belong to the snapshot."""
    source = open_snapshot(snapshot, length_unit=length_unit)
    found = read_groups(groups, length_unit=length_unit)
    require_same(groups, found.frame.identity(), snapshot, source.frame.identity())
    kept = np.flatnonzero(found.magnitude < FAINTEST)
    if not len(kept):
        raise InputError(
            f"{groups} has no galaxy brighter than M_B = {FAINTEST:g}. It needs stellar photometry."
        )
    kept = kept[np.argsort(found.position[kept, 0], kind="stable")]  # neighbours are then found in runs
    columns = ("position", "velocity", "stellar_mass", "magnitude", "central", "genuine")
    values = {name: getattr(found, name)[kept] for name in columns}
    scalars = {"box": found.frame.box, "h": found.frame.h}
    write_arrays(output, values | scalars, provenance | {"simulation": source.name})
