"""Which columns of a table hold a galaxy's quantities, and their values in standard units."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from darkmap.errors import InputError
from darkmap.io.settings import CATALOG_NAMES
from darkmap.io.sheet import MISSING, SPLIT, Sheet
from darkmap.io.tables import plain_name

POSITIONS = (("glon", "glat"), ("ra", "dec"), ("sgl", "sgb"))
DISTANCES, ERRORS = ("dm", "dist"), ("e_dm", "e_dist", "e_dist_mpc", "e_dist_percent")
VELOCITIES = ("v_gsr", "v_helio", "v_cmb")
# These do not say their frame, band or unit. They are never guessed, but a message offers them.
UNCLEAR: dict[str, dict[str, tuple[str, ...]]] = {
    "glat": {"glon": ("l", "lon", "long", "longitude"), "glat": ("b", "lat", "latitude")},
    "dm": {"dist": ("d",)},
    "e_dm": {"e_dm": ("error", "err")},
    "v_gsr": {"v_helio": ("v", "cz", "vel", "velocity", "rv")},
    "b_mag": {"b_mag": ("B", "mag", "magnitude")},
}
FACTORS: dict[str, dict[str, float]] = {
    **{quantity: {"km/s": 1, "m/s": 1e-3} for quantity in VELOCITIES},
    **{quantity: {"mag": 1} for quantity in ("dm", "e_dm", "b_mag", "k_mag", "extinction")},
    **{quantity: {"mpc": 1, "kpc": 1e-3} for quantity in ("dist", "e_dist_mpc")},
    "e_dist_percent": {"%": 1},
}
BLANKS: dict[str, tuple[int, ...]] = dict.fromkeys(("dm", "dist", "b_mag", "k_mag"), (0,)) | dict.fromkeys(
    VELOCITIES, (-999, -9999, -99999, 99999)
)
LIMITS = {
    **dict.fromkeys(("glon", "ra", "sgl"), (-360, 360)),
    **dict.fromkeys(("glat", "dec", "sgb"), (-90, 90)),
    "dm": (10, 50),
    "dist": (1e-3, 1e5),
    "e_dm": (0, 3),
    "e_dist_mpc": (0, 1e5),
    "e_dist_percent": (0, 138),
    "b_mag": (-5, 35),
    "extinction": (0, 500),
}


def known_names(mapped: Mapping[str, str]) -> set[str]:
    """Return every column name that may be of use."""
    unclear = (names for offers in UNCLEAR.values() for names in offers.values())
    groups = (*CATALOG_NAMES.values(), *unclear, *SPLIT.values(), mapped.values())
    return {plain_name(name) for names in groups for name in names}


def read_quantities(sheet: Sheet, mapped: Mapping[str, str], *, distances: bool) -> pd.DataFrame:
    """Return the quantities that a table has, checked. A distance and its error become `dm` and `e_dm`."""
    chosen = _choose(sheet, mapped, distances)
    columns = pd.DataFrame(index=sheet.cells.index)
    for quantity, name in chosen.items():
        if quantity == "name":
            columns[quantity] = sheet.text(name)
            continue
        if quantity in ("pgc", "group"):
            values = _identifiers(sheet, name, words=quantity == "group")
        elif any(quantity in pair for pair in POSITIONS):
            values = sheet.angle(name, hours=quantity == "ra")
        else:
            values = sheet.numbers(name, FACTORS.get(quantity), blanks=BLANKS.get(quantity, ()))
        least, most = LIMITS.get(quantity, (-np.inf, np.inf))
        if len(wrong := values[(values < least) | (values > most)]):
            raise sheet.fault(name, wrong, f"is outside {least} to {most}")
        columns[quantity] = values
    if "dist" in columns:
        columns["dm"] = 5 * np.log10(columns.pop("dist")) + 25
    if "e_dist_mpc" in columns and "dm" in columns:
        columns["e_dist_percent"] = 100 * columns["e_dist_mpc"] / 10 ** (columns["dm"] / 5 - 5)
    if "e_dist_percent" in columns:
        columns["e_dm"] = columns["e_dist_percent"] / 100 * 5 / np.log(10)
    _refuse_repeats(sheet, columns, chosen)
    return columns


def _identifiers(sheet: Sheet, name: str, *, words: bool) -> pd.Series:
    """Return PGC numbers, with or without the letters. Where `words` may stand, as for groups, they are numbered."""
    text = sheet.text(name).str.lower().str.removeprefix("pgc").str.strip()
    numbers = pd.to_numeric(text.str.replace(r",0+$", "", regex=True), errors="coerce").astype(float)
    given = ~text.isin((*MISSING, "0"))
    if len(unread := sheet.text(name)[given & ~np.isfinite(numbers)]):
        if not words:
            raise sheet.fault(name, unread, "is no PGC number")
        numbers = pd.Series(pd.factorize(text)[0] + 1.0, text.index)
    return numbers.where(given & (numbers != 0))


def suggestions(sheet: Sheet, quantities: list[str]) -> str:
    """Say how to map the columns that might be the lacking quantities."""
    offers = [
        f"{quantity}={name}"
        for lacking in quantities
        for quantity, names in UNCLEAR[lacking].items()
        for name in names
        if plain_name(name) in sheet
    ]
    how = "--column QUANTITY=NAME, or the setting columns"
    return f"Add what is lacking, or name its column with {how}" + (
        f", as in {' '.join(offers)} if that is what they hold." if offers else "."
    )


def _choose(sheet: Sheet, mapped: Mapping[str, str], distances: bool) -> dict[str, str]:
    """Return the column of each quantity to be read. The map comes before the usual names, within each kind."""
    for quantity, name in mapped.items():
        if quantity not in CATALOG_NAMES:
            raise InputError(f"There is no quantity {quantity}. Map columns to {', '.join(CATALOG_NAMES)}.")
        if plain_name(name) not in sheet:
            raise InputError(
                f"{sheet.path} has no column {name}, which is given for {quantity}. Check its spelling."
            )
    given = {quantity: sheet.key(name) for quantity, name in mapped.items()}
    found = dict(given)
    for quantity, names in CATALOG_NAMES.items():
        usual = [name for name in map(plain_name, names) if name in sheet and name not in given.values()]
        found |= {quantity: usual[0]} if usual and quantity not in given else {}

    def first(*choices: tuple[str, ...]) -> tuple[str, ...]:
        whole = (choice for choice in choices if set(choice) <= set(found))
        return min(whole, key=given.keys().isdisjoint, default=())

    wanted = ["pgc", "name", "b_mag", "k_mag", "extinction", "group", *first(*POSITIONS)]
    wanted += [name for name in VELOCITIES if name in given] or VELOCITIES
    wanted += [*first(*zip(DISTANCES)), *first(*zip(ERRORS))] if distances else []
    chosen = {quantity: found[quantity] for quantity in wanted if quantity in found}
    if error := chosen.pop("e_dist", None):
        kinds = {"%": "e_dist_percent", "mpc": "e_dist_mpc", "kpc": "e_dist_mpc", "mag": "e_dm"}
        if sheet.units.get(error) not in kinds:
            raise InputError(
                f"{sheet.path} does not say whether {error} is in Mpc, per cent or magnitudes. Give --column, or the "
                f"setting columns, one of e_dist_mpc={error}, e_dist_percent={error} and e_dm={error}."
            )
        chosen[kinds[sheet.units[error]]] = error
    return chosen


def _refuse_repeats(sheet: Sheet, columns: pd.DataFrame, chosen: Mapping[str, str]) -> None:
    """A galaxy is known by its PGC number or, without one, by having all of another's values."""
    numbered = columns["pgc"].dropna() if "pgc" in columns else columns.iloc[:0, :0]
    if len(numbered) and len(repeated := numbered[numbered.duplicated(keep=False)]):
        raise sheet.fault(chosen["pgc"], repeated, "is listed more than once")
    for longitude in (pair[0] for pair in POSITIONS if pair[0] in columns):
        others = columns.drop(index=numbered.index, columns="name", errors="ignore").dropna(subset=longitude)
        if len(repeated := others.loc[others.duplicated(keep=False), longitude]):
            raise sheet.fault(chosen[longitude], repeated, "is of a galaxy that is listed more than once")
