"""A user's table of objects, each with a direction and a distance or a redshift."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from darkmap.errors import InputError
from darkmap.io.catalog_columns import (
    VELOCITIES,
    find_columns,
    known_names,
    read_directions,
    read_speeds,
    read_values,
    suggestions,
)
from darkmap.io.sheet import Sheet
from darkmap.io.tables import read_table

# The names of redshifts, by the velocity that they give.
REDSHIFTS = {"v_helio": ("z_helio", "zhel", "zhelio", "z_hel"), "v_cmb": ("z_cmb", "zcmb")}
UNCLEAR = ("z", "redshift")
AXES = ("sgx", "sgy", "sgz")
DISTANCES = {"distance_mpch": "mpc/h", "distance_mpc": "mpc", "distance": None}  # with their units
MOST_ROWS = 10**7


class NoRedshiftError(InputError):
    """A table has no column of redshifts."""


def _names(mapped: Mapping[str, str]) -> set[str]:
    redshifts = (name for names in REDSHIFTS.values() for name in names)
    return known_names(mapped) | {*UNCLEAR, *redshifts, *AXES, *DISTANCES}


def open_objects(path: Path, mapped: Mapping[str, str]) -> Sheet:
    """Read a table of objects. A row that lacks its values is kept."""
    sheet = Sheet(path, _names(mapped), blank_rows=True)
    if sheet.cells.empty or len(sheet.cells) > MOST_ROWS:
        raise InputError(f"{path} has {len(sheet.cells):,} rows. Give it 1 to {MOST_ROWS:,}.")
    return sheet


def read_targets(path: Path, mapped: Mapping[str, str]) -> pd.DataFrame:
    """Return `glon`, `glat` and each of `VELOCITIES` that the table gives. A redshift z becomes cz."""
    return targets_in(open_objects(path, mapped), mapped)


def targets_in(sheet: Sheet, mapped: Mapping[str, str]) -> pd.DataFrame:
    """Return `read_targets` of an open table."""
    columns = dict(mapped)
    for velocity, names in REDSHIFTS.items():
        if names[0] in columns:
            columns[velocity] = f"{columns.pop(names[0])} [redshift]"
    found = read_directions(sheet, columns)
    for velocity, names in REDSHIFTS.items() if columns.keys().isdisjoint(VELOCITIES) else ():
        if name := next(filter(sheet.__contains__, names), None):
            speeds = read_speeds(sheet, velocity, f"{name} [redshift]")
            found[velocity] = speeds.fillna(found[velocity]) if velocity in found else speeds
    if not (given := [name for name in VELOCITIES if name in found]):
        unclear = next((sheet.titles[name] for name in (*UNCLEAR, "cz", "v") if name in sheet), "NAME")
        raise NoRedshiftError(
            f"{sheet.path} has no redshift whose frame is known. Name its column v_helio, v_cmb, v_gsr, z_helio or "
            f"z_cmb, or give --column {'v' if unclear.lower() in ('cz', 'v') else 'z'}_helio={unclear} if it is that."
        )
    return _with_positions(sheet, found)[["glon", "glat", *given]]


def places_in(sheet: Sheet, mapped: Mapping[str, str], h: float, unit: str | None) -> list[pd.DataFrame]:
    """Return each way in which a table places its objects, the best first: `AXES`, or `glon`, `glat` and `distance`.

    Lengths come in Mpc/h, and `unit` is that of any that state none.
    """
    factors = {"mpc/h": 1, "mpc": h, "kpc": h / 1e3, "pc": h / 1e6}

    def length(name: str, usual: str | None) -> pd.Series:
        if not (usual := sheet.units.get(name) or usual):
            raise InputError(
                f"{sheet.path} does not say whether {sheet.titles[name]} is in Mpc or in Mpc/h. Give --distance-unit "
                "Mpc or --distance-unit Mpc/h, or name the column distance_mpc or distance_mpch."
            )
        # The first unit is that of a column that states none.
        allowed = [implied] if (implied := DISTANCES.get(name)) else [usual.lower(), *factors]
        return sheet.numbers(name, {key: factors[key] for key in allowed if key in factors})

    own = {key: title for key, title in mapped.items() if key not in ("z_helio", "z_cmb", *VELOCITIES)}
    chosen = own.keys() & {"dist", "dm"}
    if own != mapped and not chosen:  # a redshift that the user names outranks the distances
        return []
    found, axes, distances = find_columns(sheet, own), all(name in sheet for name in AXES), []
    name = found["dist"] if "dist" in own else next(filter(sheet.__contains__, DISTANCES), found.get("dist"))
    stated = name and (name in sheet.units or DISTANCES.get(name) or unit)
    if name and chosen != {"dm"} and (stated or chosen or not (axes or "dm" in found)):
        distances.append(distance := length(name, DISTANCES.get(name) or unit))
        if len(wrong := sheet.text(name)[distance < 0]):
            raise sheet.fault(name, wrong, "is negative")
    if "dm" in found and chosen != {"dist"}:
        distances.append(h * 10 ** (read_values(sheet, "dm", found["dm"], h) / 5 - 5))
    ways = []
    if distances and ("glat" in (sky := read_directions(sheet, own, velocities=False)) or not axes):
        ways = [
            _with_positions(sheet, sky)[["glon", "glat"]].assign(distance=one.mask(one == 0))
            for one in distances
        ]
    # The axes come last, since their unit is seldom stated.
    return ways + ([pd.DataFrame({axis: length(axis, unit or "mpc/h") for axis in AXES})] if axes else [])


def _with_positions(sheet: Sheet, found: pd.DataFrame) -> pd.DataFrame:
    if "glat" not in found:
        raise InputError(
            f"{sheet.path} has no position (GLON and GLAT, or RA and Dec). {suggestions(sheet, ['glat'])}"
        )
    return found


def read_own_columns(path: Path, mapped: Mapping[str, str]) -> pd.DataFrame:
    """Return all columns of the same rows, as text."""
    return read_table(path, _names(mapped), whole=True, blank_rows=True).values.astype(str).fillna("")
