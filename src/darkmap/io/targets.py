"""A user's table of objects, each with a direction and a redshift."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from darkmap.errors import InputError
from darkmap.io.catalog_columns import VELOCITIES, known_names, read_directions, read_speeds, suggestions
from darkmap.io.sheet import Sheet
from darkmap.io.tables import read_table

# The names of redshifts, by the velocity that they give.
REDSHIFTS = {"v_helio": ("z_helio", "zhel", "zhelio", "z_hel"), "v_cmb": ("z_cmb", "zcmb")}
UNCLEAR = ("z", "redshift")
MOST_ROWS = 10**7


def _names(mapped: Mapping[str, str]) -> set[str]:
    return known_names(mapped) | {*UNCLEAR, *(name for names in REDSHIFTS.values() for name in names)}


def read_targets(path: Path, mapped: Mapping[str, str]) -> pd.DataFrame:
    """Return `glon`, `glat` and each of `VELOCITIES` that the table gives. A redshift z becomes cz."""
    sheet, columns = Sheet(path, _names(mapped), blank_rows=True), dict(mapped)
    for velocity, names in REDSHIFTS.items():
        if names[0] in columns:
            columns[velocity] = f"{columns.pop(names[0])} [redshift]"
    if sheet.cells.empty or len(sheet.cells) > MOST_ROWS:
        raise InputError(f"{path} has {len(sheet.cells):,} rows. Give it 1 to {MOST_ROWS:,}.")
    found = read_directions(sheet, columns)
    for velocity, names in REDSHIFTS.items() if columns.keys().isdisjoint(VELOCITIES) else ():
        if name := next(filter(sheet.__contains__, names), None):
            speeds = read_speeds(sheet, velocity, f"{name} [redshift]")
            found[velocity] = speeds.fillna(found[velocity]) if velocity in found else speeds
    if "glat" not in found:
        raise InputError(
            f"{path} has no position (GLON and GLAT, or RA and Dec). {suggestions(sheet, ['glat'])}"
        )
    if not (given := [name for name in VELOCITIES if name in found]):
        unclear = next((sheet.titles[name] for name in (*UNCLEAR, "cz", "v") if name in sheet), "NAME")
        raise InputError(
            f"{path} has no redshift whose frame is known. Name its column v_helio, v_cmb, v_gsr, z_helio or z_cmb, "
            f"or give --column {'v' if unclear.lower() in ('cz', 'v') else 'z'}_helio={unclear} if it holds that."
        )
    return found[["glon", "glat", *given]]


def read_own_columns(path: Path, mapped: Mapping[str, str]) -> pd.DataFrame:
    """Return all columns of the same rows, as text."""
    return read_table(path, _names(mapped), whole=True, blank_rows=True).values.astype(str).fillna("")
