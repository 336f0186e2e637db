"""Galaxy catalogues, brought to one set of columns: pgc glon glat dm e_dm v_gsr b_mag."""

from pathlib import Path
from typing import Any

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
    "group": ("Nest", "PGC1", "1PGC", "group"),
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
LEAST_MATCHED = 0.5  # the share of a catalogue's galaxies that its parent must list


def read_catalog(path: Path, *, join: Path | None = None, redshifts: Path | None = None) -> Table:
    """Read every row. Blanks become NaN, and `meta` has the catalogue's name and the corrections made.

    Magnitudes that are missing are taken from the table `join`, and galaxies without a distance from
    the parent catalogue `redshifts`. Both are matched on PGC. `meta["redshifts"]` names the parent.
    """
    corrections: list[str] = []
    columns = _read_columns(path, corrections)
    if join:
        _join_magnitudes(columns, path, join, corrections)
    _to_galactic(columns)
    _to_galactic_rest(columns, corrections)
    _require(path, columns, [name for name in NEEDED if name != "b_mag" or not redshifts])
    meta: dict[str, Any] = {"name": path.name, "corrections": [], "redshifts": None}
    if path.suffix == ".ecsv":
        stored = Table.read(path).meta
        if "provenance" in stored:
            require_known_format(path, stored["format_version"])
            meta = {key: stored.get(key) for key in meta}
    if redshifts:
        columns = _add_parent(columns, path, redshifts, corrections)
        meta["redshifts"] = redshifts.name
    others = dict.fromkeys(other.name for other in (join, redshifts) if other)
    meta |= {"name": " with ".join([meta["name"], *others]), "corrections": meta["corrections"] + corrections}
    names = [*UNITS, *["group"] * ("group" in columns and bool(meta["redshifts"]))]
    return Table(
        {name: np.asarray(columns.get(name, np.full(len(columns), np.nan))) for name in names}, meta=meta
    )


def write_catalog(path: Path, table: Table, provenance: Provenance) -> None:
    """Write a catalogue as ECSV."""
    stored = Table(meta={**table.meta, "format_version": FORMAT_VERSION, "provenance": provenance})
    for name in table.colnames:
        values = np.asarray(table[name], float)
        filled = np.nan_to_num(values).astype(int if name in ("pgc", "group") else float)
        stored[name] = MaskedColumn(filled, mask=np.isnan(values), unit=UNITS.get(name))
    with atomic(path) as draft:
        stored.write(draft, format="ascii.ecsv")


def _read_columns(path: Path, corrections: list[str]) -> pd.DataFrame:
    table = read_numbers(path, {name.lower() for names in NAMES.values() for name in names})
    columns = pd.DataFrame(index=table.index)
    for quantity, names in NAMES.items():
        if found := [name.lower() for name in names if name.lower() in table]:
            columns[quantity] = table[found[0]]
    for quantity, marker in {"pgc": 0, "dm": 0, "b_mag": 0, "v_helio": -999, "group": 0}.items():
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


def _require(path: Path, columns: pd.DataFrame, names: list[str]) -> None:
    if lacking := [NEEDED[name] for name in names if name not in columns]:
        raise InputError(
            f"{path} has no column for the {', '.join(lacking)}. Add what is lacking, or rename it."
        )


def _read_joinable(other: Path, columns: pd.DataFrame, path: Path, corrections: list[str]) -> pd.DataFrame:
    found = _read_columns(other, corrections)
    for file, table, quantity in ((path, columns, "pgc"), (other, found, "pgc"), (other, found, "b_mag")):
        if quantity not in table:
            raise InputError(f"{file} has no column {NAMES[quantity][0]}, which the join needs. Add it.")
    return found


def _add_parent(columns: pd.DataFrame, path: Path, redshifts: Path, corrections: list[str]) -> pd.DataFrame:
    """Append the parent's other galaxies, without any distance, and put all magnitudes on the parent's scale."""
    parent = _read_joinable(redshifts, columns, path, corrections).drop(
        columns=["dm", "e_dm"], errors="ignore"
    )
    _to_galactic(parent)
    _to_galactic_rest(parent, corrections)
    _require(redshifts, parent, ["glat", "v_gsr"])
    within = columns["dm"].notna() & (columns["v_gsr"] < parent["v_gsr"].quantile(0.9))
    matched = columns["pgc"].isin(parent["pgc"].dropna())
    if not matched[within].mean() >= LEAST_MATCHED:
        raise InputError(
            f"{redshifts} lists {matched[within].sum():,} of the {within.sum():,} galaxies of {path} in its range "
            "of redshift, so it is not their parent. Give a fuller list, with the same PGC numbers."
        )
    theirs = parent.dropna(subset="pgc").set_index("pgc").reindex(columns["pgc"]).set_axis(columns.index)
    own = columns.get("b_mag", theirs["b_mag"])
    offset = float(np.nan_to_num((theirs["b_mag"] - own).dropna().median()))
    columns["b_mag"] = theirs["b_mag"].fillna(own + offset)
    if "group" in parent:  # the two tables number their groups differently, so only one numbering is kept
        columns["group"] = theirs["group"]
    added = parent[~parent["pgc"].isin(columns["pgc"].dropna())]
    corrections.append(f"{len(added)} galaxies without a distance added from {redshifts.name}")
    corrections.append(
        f"magnitudes taken from {redshifts.name}, and the others shifted by {offset:+.2f} to match"
    )
    return pd.concat([columns, added], ignore_index=True)


def _join_magnitudes(columns: pd.DataFrame, path: Path, join: Path, corrections: list[str]) -> None:
    other = _read_joinable(join, columns, path, corrections)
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
