"""Galaxy catalogues, brought to one set of columns: pgc glon glat dm e_dm v_gsr b_mag, and any k_mag."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from astropy.coordinates import SkyCoord
from astropy.table import Column, Table

from darkmap.constants import SUN_MOTIONS
from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.catalog_columns import (
    MOST_APART,
    VELOCITIES,
    disagreement,
    known_names,
    read_quantities,
    suggestions,
)
from darkmap.io.provenance import FIRST_FORMAT, Provenance, require_known_format
from darkmap.io.settings import CATALOG_NAMES
from darkmap.io.sheet import Sheet
from darkmap.io.tables import plain_name

UNITS = {
    "pgc": None,
    "glon": "deg",
    "glat": "deg",
    "dm": "mag",
    "e_dm": "mag",
    "v_gsr": "km/s",
    "b_mag": "mag",
}

NEEDED = {
    "glat": "position (GLON and GLAT, SGLON and SGLAT, or RA and Dec)",
    "dm": "distance (DM or Dist)",
    "e_dm": "error of the distance (e_DM or e_Dist)",
    "v_gsr": "velocity (Vgsr, HV or Vcmb)",
    "b_mag": "B magnitude (Bmag)",
    "k_mag": "K magnitude (Ks or Kcmag)",
}
FRAMES = {"v_gsr": "Galactocentric", "v_helio": "heliocentric", "v_cmb": "CMB"}
USUAL_H = 0.75  # of Cosmicflows-3
# The columns of 2MRS at CDS, and in the copy of Lilow & Nusser (2021). Elsewhere these names would be unclear.
SURVEY_FORMS = (
    {"k_mag": "Kcmag", "v_helio": "cz"},
    {"k_mag": "Ks", "v_helio": "czHelio", "glon": "long", "glat": "lat"},
)
LONGEST_NAME = 60
LEAST_MATCHED = 0.5  # the share of a catalogue's galaxies that its parent must list


def read_catalog(
    path: Path,
    *,
    join: Path | None = None,
    redshifts: Path | None = None,
    mapped: Mapping[str, str] | None = None,
    named: bool = False,
    h: float = USUAL_H,
    required: Iterable[str] = ("glat", "dm", "e_dm", "v_gsr", "b_mag"),
) -> Table:
    """Read every row. Blanks become NaN, and `meta` has the catalogue's name and the corrections made.

    Magnitudes that are missing are taken from the table `join`, and galaxies without a distance from
    the parent catalogue `redshifts`. Both are matched on PGC. `meta["redshifts"]` names the parent.
    `mapped` gives the columns of quantities that lack a usual name, and `named` keeps the galaxies' names.
    `h` converts distances that are stated to be in Mpc/h.
    """
    corrections: list[str] = []
    sheet, columns = _read_columns(path, corrections, mapped or {}, h)
    if join:
        _join_magnitudes(columns, path, join, corrections)
    _to_galactic_rest(sheet, columns, corrections)
    _require(sheet, columns, [name for name in required if name != "b_mag" or not redshifts])
    meta: dict[str, Any] = {"name": path.name, "corrections": [], "redshifts": None, "mock": False}
    if {"provenance", "format_version"} <= set(sheet.meta):
        require_known_format(path, sheet.meta["format_version"])
        meta = {key: sheet.meta.get(key, usual) for key, usual in meta.items()}
        meta |= {key: sheet.meta[key] for key in ("joined", "observer") if key in sheet.meta}
    if redshifts:
        columns = _add_parent(columns, path, redshifts, corrections)
        meta["redshifts"] = redshifts.name
    others = dict.fromkeys(other.name for other in (join, redshifts) if other)
    meta |= {"name": " with ".join([meta["name"], *others]), "corrections": meta["corrections"] + corrections}
    names = [
        *UNITS,
        *["k_mag"] * ("k_mag" in columns),
        *["group"] * ("group" in columns and bool(meta["redshifts"])),
    ]
    table = Table(
        {name: np.asarray(columns.get(name, np.full(len(columns), np.nan))) for name in names}, meta=meta
    )
    if named and "name" in columns:
        table["name"] = (
            columns["name"].fillna("").str[:LONGEST_NAME].str.replace(r"\s", " ", regex=True).to_numpy(str)
        )
    return table


def columns_of(path: Path, mapped: Mapping[str, str]) -> dict[str, str]:
    """Return those of the `mapped` columns that a table has in the same letter case, since b is not B."""
    sheet = Sheet(path, known_names(mapped))
    return {quantity: title for quantity, title in mapped.items() if sheet.spells(title)}


def read_k_survey(path: Path) -> Table:
    """Read a redshift survey that was selected in K, such as 2MRS."""
    return read_catalog(
        path, required=("glat", "v_gsr", "k_mag"), mapped=_survey_columns(_survey_sheet(path))
    )


def is_k_survey(path: Path) -> bool:
    """Return whether a redshift survey has K magnitudes and no B, which a catalogue's parent needs."""
    sheet = _survey_sheet(path)
    listed = {
        band: any(plain_name(name) in sheet for name in CATALOG_NAMES[band]) for band in ("b_mag", "k_mag")
    }
    return "k_mag" in _survey_columns(sheet) or (listed["k_mag"] and not listed["b_mag"])


def _survey_sheet(path: Path) -> Sheet:
    return Sheet(
        path, known_names({}) | {plain_name(name) for form in SURVEY_FORMS for name in form.values()}
    )


def _survey_columns(sheet: Sheet) -> dict[str, str]:
    return next(
        (form for form in SURVEY_FORMS if all(plain_name(name) in sheet for name in form.values())), {}
    )


def write_catalog(path: Path, table: Table, provenance: Provenance) -> None:
    """Write a catalogue as ECSV."""
    header = Table(meta={**table.meta, "format_version": FIRST_FORMAT, "provenance": provenance})
    rows = pd.DataFrame()
    for name in table.colnames:
        kind = {"pgc": int, "group": int, "name": str}.get(name, float)
        header[name] = Column([], dtype=kind, unit=(UNITS | {"k_mag": "mag"}).get(name))
        rows[name] = pd.array(
            np.asarray(table[name], str if kind is str else float), "Int64" if kind is int else kind
        )
    with atomic(path) as draft:
        header.write(draft, format="ascii.ecsv", delimiter=",")
        rows.to_csv(draft, mode="a", header=False, index=False)  # many times faster than astropy's writer


def _read_columns(
    path: Path, corrections: list[str], mapped: Mapping[str, str], h: float | None
) -> tuple[Sheet, pd.DataFrame]:
    """Without `h`, distances are left out."""
    sheet = Sheet(path, known_names(mapped))
    if sheet.cells.empty and sheet.titles:
        raise InputError(f"{path} has a header but no rows of numbers. Export the table again.")
    columns = read_quantities(sheet, mapped, h or USUAL_H, distances=bool(h))
    if h and "mpc/h" in sheet.units.values():
        corrections.append(f"any distances in Mpc/h converted with h = {h:g}")
    if "b_mag" in columns and "extinction" in columns:
        columns["b_mag"] -= columns["extinction"].fillna(0)
        if blank := int((columns["b_mag"].notna() & columns["extinction"].isna()).sum()):
            corrections.append(
                f"{blank} magnitudes of {path.name} have a blank extinction, and are kept as they are"
            )
        corrections.append(f"Galactic extinction subtracted from the magnitudes of {path.name}")
    return sheet, columns


def _require(sheet: Sheet, columns: pd.DataFrame, names: list[str]) -> None:
    present = {*columns, *["v_gsr"] * any(name in columns for name in VELOCITIES)}
    if lacking := [name for name in names if name not in present]:
        join = " Magnitudes can be joined from a second table." * ("b_mag" in lacking)
        raise InputError(
            f"{sheet.path} has no column for the {', '.join(NEEDED[name] for name in lacking)}. "
            f"{suggestions(sheet, lacking)}{join}"
        )


def _read_joinable(
    other: Path, columns: pd.DataFrame, path: Path, corrections: list[str]
) -> tuple[Sheet, pd.DataFrame]:
    sheet, found = _read_columns(other, corrections, {}, None)
    for file, table, quantity in ((path, columns, "pgc"), (other, found, "pgc"), (other, found, "b_mag")):
        if quantity not in table:
            raise InputError(
                f"{file} has no column {CATALOG_NAMES[quantity][0]}, which the join needs. Add it."
            )
    return sheet, found


def _add_parent(columns: pd.DataFrame, path: Path, redshifts: Path, corrections: list[str]) -> pd.DataFrame:
    """Append the parent's other galaxies, without any distance, and put all magnitudes on the parent's scale."""
    sheet, parent = _read_joinable(redshifts, columns, path, corrections)
    _to_galactic_rest(sheet, parent, corrections)
    _require(sheet, parent, ["glat", "v_gsr"])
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
    if "k_mag" in parent:
        columns["k_mag"] = theirs["k_mag"].fillna(columns.get("k_mag", np.nan))
    if "name" in parent:
        columns["name"] = (
            columns["name"].mask(columns["name"] == "").fillna(theirs["name"])
            if "name" in columns
            else theirs["name"]
        )
    if "group" in parent:  # the two tables number their groups differently, so only one numbering is kept
        columns["group"] = theirs["group"]
    added = parent[~parent["pgc"].isin(columns["pgc"].dropna())]
    corrections.append(f"{len(added)} galaxies without a distance added from {redshifts.name}")
    corrections.append(
        f"magnitudes taken from {redshifts.name}, and the others shifted by {offset:+.2f} to match"
    )
    return pd.concat([columns, added], ignore_index=True)


def _join_magnitudes(columns: pd.DataFrame, path: Path, join: Path, corrections: list[str]) -> None:
    other = _read_joinable(join, columns, path, corrections)[1]
    for band in {"b_mag", "k_mag"} & set(other):
        joined = columns["pgc"].map(other.dropna(subset="pgc").set_index("pgc")[band])
        columns[band] = columns[band].fillna(joined) if band in columns else joined
    corrections.append(f"missing magnitudes taken from {join.name}")


def frame_shifts(direction: np.ndarray) -> dict[str, np.ndarray]:
    """Return what turns each other frame's velocities into V_GSR, along Galactic unit vectors."""
    to_rest = direction @ SUN_MOTIONS["galactic"]
    return {"v_helio": to_rest, "v_cmb": to_rest - direction @ SUN_MOTIONS["cmb"]}


def _to_galactic_rest(sheet: Sheet, columns: pd.DataFrame, corrections: list[str]) -> None:
    """Fill each row's V_GSR, where it has none, from its heliocentric velocity or else from its CMB one."""
    if "glat" not in columns:
        return
    first = next((name for name in VELOCITIES if name in columns), "")
    for name, shift in frame_shifts(_cartesian(columns["glon"].values, columns["glat"].values)).items():
        if name in columns:
            before = columns.get("v_gsr", columns[name] * np.nan)
            if (apart := (before - columns[name] - shift).abs().dropna().median()) > MOST_APART["km/s"]:
                raise disagreement(
                    sheet, (f"the {FRAMES[one]} velocities" for one in (first, name)), f"{apart:.0f} km/s"
                )
            columns["v_gsr"] = before.fillna(columns[name] + shift)
            if filled := columns["v_gsr"].count() - before.count():
                corrections.append(
                    f"{filled} {FRAMES[name]} velocities moved to the Galactic standard of rest"
                )


def _cartesian(longitude: np.ndarray | float, latitude: np.ndarray | float) -> np.ndarray:
    return SkyCoord(longitude, latitude, unit="deg", frame="galactic").cartesian.xyz.value.T
