"""Subfind group catalogues in the TNG layout."""

import re
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from illustris_python import groupcat

from darkmap.errors import InputError
from darkmap.io.chunks import all_chunks, attribute, first_chunk, first_rows, require_same, require_whole
from darkmap.io.settings import LengthUnit
from darkmap.io.store import open_hdf5
from darkmap.io.units import GADGET_MASS, Frame, read_frame

STARS, B_BAND = 4, 1
NO_LIGHT = 1e30  # subhaloes without stars have magnitudes of 1e37


@dataclass(frozen=True)
class Subhaloes:
    """One row for each subhalo of a box."""

    frame: Frame
    position: np.ndarray
    velocity: np.ndarray
    mass: np.ndarray
    stellar_mass: np.ndarray
    magnitude: np.ndarray
    """M_B; infinite without stars or photometry."""
    central: np.ndarray
    genuine: np.ndarray
    """False for a clump that is not of cosmological origin."""


def read_groups(folder: Path, *, length_unit: LengthUnit | None = None) -> Subhaloes:
    """Read the catalogue in a folder such as output/groups_099, after checking every chunk."""
    number = re.fullmatch(r"groups_(\d{3})", folder.name)
    if not number:
        raise InputError(
            f"{folder} is not a folder named like groups_099. Name the folder of the catalogue's chunks."
        )
    frame, available = _check_chunks(first_chunk(folder), length_unit)

    def load(field: str) -> np.ndarray:
        kind, count = ("Subhalo", "subgroups") if field.startswith("Subhalo") else ("Group", "groups")
        try:
            return groupcat.loadObjects(str(folder.parent), int(number[1]), kind, count, [field], nThreads=1)
        except Exception as error:  # illustris_python raises plain Exception
            raise InputError(f"Cannot read {field} from {folder} ({error}). Fetch it again.") from error

    position = load("SubhaloPos") * frame.length % frame.box
    magnitude = np.full(len(position), np.inf, np.float32)
    if "SubhaloStellarPhotometrics" in available:
        stored = load("SubhaloStellarPhotometrics")[:, B_BAND]
        magnitude = np.where(stored < NO_LIGHT, stored, magnitude)
    first = load("GroupFirstSub").astype(np.int32)  # the original Illustris stores -1 unsigned
    central = np.zeros(len(position), bool)
    central[first[first >= 0]] = True
    masses = load("SubhaloMassType") * GADGET_MASS
    genuine = load("SubhaloFlag").astype(bool) if "SubhaloFlag" in available else np.ones_like(central)
    return Subhaloes(
        frame, position, load("SubhaloVel"), masses.sum(axis=1), masses[:, STARS], magnitude, central, genuine
    )


def _check_chunks(first: Path, length_unit: LengthUnit | None) -> tuple[Frame, set[str]]:
    """Return the frame and the names of the subhalo fields."""
    with open_hdf5(first) as file:
        frame, total = read_frame(file, length_unit), _subhaloes(file, "Total")
        paths = all_chunks(first, attribute(file, "Header/NumFiles"))
    counts, contents, fields = [], [], set()
    for path in paths:
        with open_hdf5(path) as file:
            found = read_frame(file, length_unit).identity() | {"a subhalo total": _subhaloes(file, "Total")}
            require_same(path, found, first, frame.identity() | {"a subhalo total": total})
            counts.append(_subhaloes(file, "ThisFile"))
            contents.append(first_rows(file, "Subhalo/SubhaloPos", counts[-1]))
            fields |= set(file.get("Subhalo", ()))
    require_whole(paths, counts, contents, total, "subhaloes")
    if not total:
        raise InputError(f"{first} has no subhaloes. Name the catalogue at z = 0.")
    return frame, fields


def _subhaloes(file: h5py.File, scope: str) -> int:
    return int(attribute(file, f"Header/Nsubgroups_{scope}", f"Header/Nsubhalos_{scope}"))
