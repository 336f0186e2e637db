"""Galaxy catalogues, brought to one set of columns: pgc glon glat dm e_dm v_gsr b_mag."""

from pathlib import Path

import numpy as np
import pandas as pd
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, Table

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.provenance import FORMAT_VERSION, Provenance, require_known_format
from darkmap.io.tables import read_numbers

UNITS = {
    "pgc": None,
    "glon": "deg",
    "glat": "deg",
    "dm": "mag",
    "e_dm": "mag",
    "v_gsr": "km/s",
    "b_mag": "mag",
}

# The usual names of each quantity, in order of preference and in any letter case.
NAMES = {
    "pgc": ("PGC",),
    "glon": ("GLON",),
    "glat": ("GLAT",),
    "sgl": ("SGLON", "SGL"),
    "sgb": ("SGLAT", "SGB"),
    "ra": ("_RAJ2000", "RAdeg"),
    "dec": ("_DEJ2000", "DEdeg"),
    "dm": ("DM", "mu"),
    "e_dm": ("e_DM", "eDM", "muError"),
    "v_gsr": ("Vgsr", "v_gsr"),
    "v_helio": ("HV", "Vhel", "HRV"),
    "v_cmb": ("Vcmb",),
    "b_mag": ("Bmag", "Btot", "b_mag"),
    "extinction": ("Ab", "Asf"),
}
NEEDED = {
    "glat": "position (GLON and GLAT, SGLON and SGLAT, or RAdeg and DEdeg)",
    "dm": "distance modulus (DM)",
    "e_dm": "error of the distance modulus (e_DM)",
    "v_gsr": "velocity (Vgsr, HV or Vcmb)",
    "b_mag": "B magnitude (Bmag)",
}
LIMITS = {
    "glon": (-360, 360),
    "glat": (-90, 90),
    "sgb": (-90, 90),
    "dec": (-90, 90),
    "dm": (10, 50),
    "e_dm": (0, 3),
    "b_mag": (-5, 35),
    "extinction": (0, 500),
}
SUN_IN_GALAXY = (11.1, 251.0, 7.25)  # km/s on Galactic axes, as Cosmicflows-3 has it
SUN_IN_CMB = (369.82, 264.021, 48.253)  # km/s towards (l, b); Planck 2018


def read_catalog(path: Path, *, join: Path | None = None) -> Table:
    """Read every row. Blanks become NaN, and `meta` has the catalogue's name and the corrections made.

    Magnitudes that are missing are taken from the table `join`, matched on PGC.
    """
    corrections: list[str] = []
    columns = _read_columns(path, corrections)
    if join:
        _join_magnitudes(columns, path, join, corrections)
    _to_galactic(columns)
    _to_galactic_rest(columns, corrections)
    if lacking := [meaning for name, meaning in NEEDED.items() if name not in columns]:
        raise InputError(
            f"{path} has no column for the {', '.join(lacking)}. Add what is lacking, or rename it."
        )
    table = Table({name: columns.get(name, np.full(len(columns), np.nan)) for name in UNITS})
    table.meta = {"name": path.name + (f" with {join.name}" if join else ""), "corrections": corrections}
    if path.suffix == ".ecsv":
        stored = Table.read(path).meta
        if "provenance" in stored:
            require_known_format(path, stored["format_version"])
            table.meta = {"name": stored["name"], "corrections": [*stored["corrections"], *corrections]}
    return table


def write_catalog(path: Path, table: Table, provenance: Provenance) -> None:
    """Write a catalogue as ECSV."""
    stored = Table(meta={**table.meta, "format_version": FORMAT_VERSION, "provenance": provenance})
    for name, unit in UNITS.items():
        values = np.asarray(table[name], float)
        filled = np.nan_to_num(values).astype(int if name == "pgc" else float)
        stored[name] = MaskedColumn(filled, mask=np.isnan(values), unit=unit)
    with atomic(path) as draft:
        stored.write(draft, format="ascii.ecsv")


def _read_columns(path: Path, corrections: list[str]) -> pd.DataFrame:
    table = read_numbers(path, {name.lower() for names in NAMES.values() for name in names})
    columns = pd.DataFrame(index=table.index)
    for quantity, names in NAMES.items():
        if found := [name.lower() for name in names if name.lower() in table]:
            columns[quantity] = table[found[0]]
    for quantity, marker in {"pgc": 0, "dm": 0, "b_mag": 0, "v_helio": -999}.items():
        if quantity in columns:
            columns[quantity] = columns[quantity].mask(columns[quantity] == marker)
    for quantity, (least, most) in LIMITS.items():
        if quantity in columns:
            values = columns[quantity]
            _refuse(path, values[(values < least) | (values > most)], f"is outside {least} to {most}")
    if "pgc" in columns:
        _refuse(
            path, columns["pgc"][columns["pgc"].duplicated(keep=False)].dropna(), "is listed more than once"
        )
    if "b_mag" in columns and "extinction" in columns:
        columns["b_mag"] -= columns["extinction"].fillna(0)
        if blank := int((columns["b_mag"].notna() & columns["extinction"].isna()).sum()):
            corrections.append(
                f"{blank} magnitudes of {path.name} have a blank extinction, and are kept as they are"
            )
        corrections.append(f"Galactic extinction subtracted from the magnitudes of {path.name}")
    return columns


def _refuse(path: Path, values: pd.Series, cause: str) -> None:
    if len(values):
        rows = ", ".join(map(str, values.index[:5])) + (" and more" if len(values) > 5 else "")
        raise InputError(
            f"{path}, {values.index.name} {rows}: {NAMES[str(values.name)][0]} = {values.iloc[0]:.10g} {cause}. "
            "Correct the value, leave it blank or remove the row."
        )


def _join_magnitudes(columns: pd.DataFrame, path: Path, join: Path, corrections: list[str]) -> None:
    other = _read_columns(join, corrections)
    for file, table, quantity in ((path, columns, "pgc"), (join, other, "pgc"), (join, other, "b_mag")):
        if quantity not in table:
            raise InputError(f"{file} has no column {NAMES[quantity][0]}, which the join needs. Add it.")
    joined = columns["pgc"].map(other.dropna(subset="pgc").set_index("pgc")["b_mag"])
    columns["b_mag"] = columns["b_mag"].fillna(joined) if "b_mag" in columns else joined
    corrections.append(f"missing magnitudes taken from {join.name}")


def _to_galactic(columns: pd.DataFrame) -> None:
    if "glon" in columns and "glat" in columns:
        return
    if "glat" in columns:
        del columns["glat"]  # of no use without its longitude
    for frame, (longitude, latitude) in {"icrs": ("ra", "dec"), "supergalactic": ("sgl", "sgb")}.items():
        if longitude in columns and latitude in columns:
            sky = SkyCoord(
                columns[longitude].values, columns[latitude].values, unit="deg", frame=frame
            ).galactic
            columns["glon"], columns["glat"] = sky.l.deg, sky.b.deg
            return


def _to_galactic_rest(columns: pd.DataFrame, corrections: list[str]) -> None:
    """Fill each row's V_GSR, where it has none, from its heliocentric velocity or else from its CMB one."""
    if "glat" not in columns:
        return
    direction = _cartesian(columns["glon"].values, columns["glat"].values)
    speed, *apex = SUN_IN_CMB
    to_rest = np.array(SUN_IN_GALAXY) @ direction
    shifts = {
        "v_helio": ("heliocentric", to_rest),
        "v_cmb": ("CMB", to_rest - speed * _cartesian(*apex) @ direction),
    }
    for name, (frame, shift) in shifts.items():
        if name in columns:
            before = columns.get("v_gsr", columns[name] * np.nan)
            columns["v_gsr"] = before.fillna(columns[name] + shift)
            if filled := columns["v_gsr"].count() - before.count():
                corrections.append(f"{filled} {frame} velocities moved to the Galactic standard of rest")


def _cartesian(longitude: np.ndarray | float, latitude: np.ndarray | float) -> np.ndarray:
    return SkyCoord(longitude, latitude, unit="deg", frame="galactic").cartesian.xyz.value
