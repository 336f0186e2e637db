"""Which columns of a table hold a galaxy's quantities, and their values in standard units."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from astropy.coordinates import FK4, FK5, SkyCoord, angular_separation

from darkmap.constants import LIGHT
from darkmap.errors import InputError
from darkmap.io.descriptions import described_as, described_unit, equinox_of, is_dereddened
from darkmap.io.settings import CATALOG_NAMES
from darkmap.io.sheet import SPLIT, Sheet
from darkmap.io.tables import MISSING, plain_name, split_title

POSITIONS = (("glon", "glat"), ("ra", "dec"), ("sgl", "sgb"))
DISTANCES, ERRORS = ("dm", "dist"), ("e_dm", "e_dist", "e_dist_mpc", "e_dist_percent")
VELOCITIES = ("v_gsr", "v_helio", "v_cmb")
# These do not say their frame, band or unit. They are never guessed, but a message offers them.
UNCLEAR: dict[str, dict[str, tuple[str, ...]]] = {
    "glat": {"glon": ("l", "lon", "long", "longitude"), "glat": ("b", "lat", "latitude")},
    "dm": {"dist": ("d",)},
    "e_dm": {"e_dm": ("error", "err")},
    "v_gsr": {"v_helio": ("v", "cz", "vel", "velocity", "rv")},
    "b_mag": {"b_mag": ("B", "BT", "mag", "magnitude")},
    "k_mag": {"k_mag": ("K",)},
}
# HyperLEDA's short names mean this only beside its others.
HYPERLEDA, OF_HYPERLEDA = (
    {"v_helio": "v", "b_mag": "bt", "k_mag": "kt", "extinction": "ag"},
    ("al2000", "mod0"),
)
FACTORS: dict[str, dict[str, float]] = {
    **{quantity: {"km/s": 1, "m/s": 1e-3, "redshift": LIGHT} for quantity in VELOCITIES},
    **{quantity: {"mag": 1} for quantity in ("dm", "e_dm", "b_mag", "k_mag", "extinction")},
    **{quantity: {"mpc": 1, "kpc": 1e-3} for quantity in ("dist", "e_dist_mpc")},
    "e_dist_percent": {"%": 1},
}
BLANKS: dict[str, tuple[int, ...]] = dict.fromkeys(("dm", "dist", "b_mag", "k_mag"), (0,)) | dict.fromkeys(
    VELOCITIES, (-999, -9999, -99999, 99999, 999999)
)
BLANK_REDSHIFTS = (-1, -9, -99)
SLOWEST, FEW_ROWS = 2.0, 20  # km/s, as the median of any galaxies; and rows, among which zeros may be chance
MOST_APART = {"mag": 0.15, "degrees": 0.1, "km/s": 60.0}  # in the median, for columns that say the same
LIMITS = {
    **dict.fromkeys(("glon", "ra", "sgl"), (-360, 360)),
    **dict.fromkeys(("glat", "dec", "sgb"), (-90, 90)),
    **dict.fromkeys(VELOCITIES, (-5000, 10**7)),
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
    groups = (*CATALOG_NAMES.values(), *unclear, *SPLIT.values(), HYPERLEDA.values(), mapped.values())
    return {plain_name(name) for names in groups for name in names}


def read_quantities(sheet: Sheet, mapped: Mapping[str, str], h: float, *, distances: bool) -> pd.DataFrame:
    """Return the quantities that a table has, checked. Positions become Galactic, and distances `dm` and `e_dm`.

    Velocities stay in their own frames. `h` converts distances that are in Mpc/h.
    """
    found, given = _find(sheet, mapped)
    chosen = _choose(sheet, found, given, distances)
    columns = _read(sheet, chosen, h)
    _refuse_repeats(sheet, columns, chosen)
    # What a user has named is their choice among columns that may disagree.
    for kind in (POSITIONS, tuple(zip(DISTANCES))):
        if used := next((choice for choice in kind if choice[0] in chosen and choice[0] not in given), None):
            for other in (choice for choice in kind if choice != used and set(choice) <= set(found)):
                _require_agreement(sheet, columns, chosen[used[0]], {key: found[key] for key in other}, h)
    return columns


def read_directions(sheet: Sheet, mapped: Mapping[str, str], *, velocities: bool = True) -> pd.DataFrame:
    """Return the Galactic positions and the velocities alone, of objects that may be listed more than once."""
    found, given = _find(sheet, mapped)
    used = {*(VELOCITIES if velocities else ()), *(name for pair in POSITIONS for name in pair)}
    return _read(
        sheet, {key: name for key, name in _choose(sheet, found, given, False).items() if key in used}, 1
    )


def find_columns(sheet: Sheet, mapped: Mapping[str, str]) -> dict[str, str]:
    """Return the column of each quantity that a table has."""
    return _find(sheet, mapped)[0]


def read_speeds(sheet: Sheet, velocity: str, column: str) -> pd.Series:
    """Return one of `VELOCITIES` from a column, whose title may state its unit."""
    return read_values(sheet, velocity, _find(sheet, {velocity: column})[1][velocity], 1)


def _read(sheet: Sheet, chosen: Mapping[str, str], h: float) -> pd.DataFrame:
    columns = pd.DataFrame(
        {quantity: read_values(sheet, quantity, name, h) for quantity, name in chosen.items()}
    )
    columns = columns.reindex(sheet.cells.index)
    if "dist" in columns:
        columns["dm"] = 5 * np.log10(columns.pop("dist")) + 25
    if "e_dist_mpc" in columns and "dm" in columns:
        columns["e_dist_percent"] = 100 * columns["e_dist_mpc"] / 10 ** (columns["dm"] / 5 - 5)
    if "e_dist_percent" in columns:
        columns["e_dm"] = columns["e_dist_percent"] / 100 * 5 / np.log(10)
    for longitude, latitude in (pair for pair in POSITIONS[1:] if pair[0] in columns):
        frame = (
            _equatorial(equinox_of(sheet, chosen["ra"], chosen["dec"]))
            if longitude == "ra"
            else "supergalactic"
        )
        sky = SkyCoord(columns[longitude].values, columns[latitude].values, unit="deg", frame=frame).galactic
        columns["glon"], columns["glat"] = sky.l.deg, sky.b.deg
    return columns


def _equatorial(equinox: str) -> FK4 | FK5 | str:
    return "icrs" if equinox == "J2000" else (FK4 if equinox[0] == "B" else FK5)(equinox=equinox)


def read_values(sheet: Sheet, quantity: str, name: str, h: float) -> pd.Series:
    """Return one column in its quantity's standard unit, checked."""
    if quantity == "name":
        return sheet.text(name)
    if quantity in ("pgc", "group"):
        return _identifiers(sheet, name, words=quantity == "group")
    if any(quantity in pair for pair in POSITIONS):
        values = sheet.angle(name, hours=quantity == "ra")
    else:
        factors = FACTORS[quantity] | ({"mpc/h": 1 / h} if "mpc" in FACTORS[quantity] else {})
        values = sheet.numbers(name, factors, blanks=BLANKS.get(quantity, ()))
        if sheet.units.get(name) == "redshift":
            values = values.mask((values / LIGHT).round(9).isin(BLANK_REDSHIFTS))
    least, most = LIMITS.get(quantity, (-np.inf, np.inf))
    if len(wrong := values[(values < least) | (values > most)]):
        raise sheet.fault(name, wrong, f"is outside {least} to {most}")
    title, present = plain_name(sheet.titles[name]), values.dropna()
    if quantity in VELOCITIES and present.any() and present.abs().median() < SLOWEST:
        raise InputError(
            f"{sheet.path}: the values of {title} are too small for km/s, and look like redshifts. If they are, "
            f"give --column '{quantity}={title} [redshift]', or the same in the setting columns."
        )
    flag = present.any() and (
        (present == 0).mean() > 0.5 or (present.isin((0, 1)).all() and not present.all())
    )
    if quantity in ERRORS and flag and len(present) > FEW_ROWS:
        raise InputError(
            f"{sheet.path}: {title} is 0 in {(present == 0).mean():.0%} of its rows, so it is a flag and not an "
            "error. Name the column of the distances' errors with --column, or the setting columns."
        )
    return values


def _require_agreement(
    sheet: Sheet, columns: pd.DataFrame, used: str, other: Mapping[str, str], h: float
) -> None:
    """Refuse a table whose second position or distance is another than its first, in most rows."""
    try:
        second = _read(sheet, other, h)
    except InputError:  # a column that is not used may be of any form
        return
    if "dm" in second:
        apart, most, unit = abs((columns["dm"] - second["dm"]).dropna().median()), MOST_APART["mag"], "mag"
    else:
        radians = (np.radians(table[key].to_numpy()) for table in (columns, second) for key in POSITIONS[0])
        angles = pd.Series(np.degrees(angular_separation(*radians)))
        apart, most, unit = angles.dropna().median(), MOST_APART["degrees"], "degrees"
    if apart > most:
        raise disagreement(sheet, (used, *other.values())[:2], f"{apart:.2f} {unit}")


def disagreement(sheet: Sheet, names: Iterable[str], size: str) -> InputError:
    """Return the error for two columns that should say the same."""
    return InputError(
        f"{sheet.path}: {' and '.join(sheet.titles.get(name, name) for name in names)} should say the same, but differ "
        f"by a median {size}. One has another unit or frame. Name the right one with --column, or the setting columns."
    )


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


def _find(sheet: Sheet, mapped: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the column of each quantity, and those that the user gave. Descriptions come next, and then names."""
    given = {}
    for quantity, spec in mapped.items():
        if quantity not in CATALOG_NAMES:
            raise InputError(f"There is no quantity {quantity}. Map columns to {', '.join(CATALOG_NAMES)}.")
        if plain_name(spec) not in sheet:
            raise InputError(
                f"{sheet.path} has no column {spec}, which is given for {quantity}. Check its spelling, and that of "
                "any unit or equinox in brackets. A frame is stated by the quantity, as in v_helio=NAME."
            )
        given[quantity] = sheet.key(spec)
    named = [(quantity, name) for quantity, names in CATALOG_NAMES.items() for name in names]
    named += HYPERLEDA.items() if any(name in sheet for name in OF_HYPERLEDA) else ()
    unclear = [
        (quantity, name) for offers in UNCLEAR.values() for quantity in offers for name in offers[quantity]
    ]
    found = dict(given)
    for quantity, title in named + unclear:
        if (name := plain_name(title)) in sheet and name not in given.values():
            said = described_as(sheet, name, quantity)
            if meaning := quantity if said is None and (quantity, title) in named else said:
                found.setdefault(meaning, name)
    for quantity, name in found.items():
        if (
            "mag" not in FACTORS.get(quantity, ())
            and quantity not in VELOCITIES
            and (unit := described_unit(sheet, name))
        ):
            sheet.state(name, unit)
    for quantity, spec in mapped.items():
        sheet.state(given[quantity], split_title(spec)[1])
    if "b_mag" in found and "extinction" not in given and is_dereddened(sheet, found["b_mag"]):
        found.pop("extinction", None)
    return found, given


def _choose(
    sheet: Sheet, found: Mapping[str, str], given: Mapping[str, str], distances: bool
) -> dict[str, str]:
    """Return the columns to be read. Within each kind, those that the user gave come first."""

    def first(*choices: tuple[str, ...]) -> tuple[str, ...]:
        whole = (choice for choice in choices if set(choice) <= set(found))
        return min(whole, key=given.keys().isdisjoint, default=())

    wanted = ["pgc", "name", "b_mag", "k_mag", "extinction", "group", *first(*POSITIONS)]
    wanted += [name for name in VELOCITIES if name in given] or VELOCITIES
    wanted += [*first(*zip(DISTANCES)), *first(*zip(ERRORS))] if distances else []
    chosen = {quantity: found[quantity] for quantity in wanted if quantity in found}
    if error := chosen.pop("e_dist", None):
        kinds = {
            "%": "e_dist_percent",
            "mpc": "e_dist_mpc",
            "kpc": "e_dist_mpc",
            "mpc/h": "e_dist_mpc",
            "mag": "e_dm",
        }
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
    for longitude in (pair[0] for pair in POSITIONS if pair[0] in chosen):
        others = columns.drop(index=numbered.index, columns="name", errors="ignore").dropna(subset=longitude)
        if len(repeated := others.loc[others.duplicated(keep=False), longitude]):
            raise sheet.fault(chosen[longitude], repeated, "is of a galaxy that is listed more than once")
