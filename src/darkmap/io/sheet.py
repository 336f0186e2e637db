"""A table's columns by their plain names, as text, numbers or angles, each with its unit."""

import csv
import re
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from darkmap.errors import InputError
from darkmap.io.tables import MISSING, known_unit, read_table, split_title, unit_in

MEND = "Correct the value, leave it blank or remove the row."
# astropy's Angle parses text too, but ten times more slowly, and without decimal commas.
SEXAGESIMAL = (
    r"^[-+]? *(?P<whole>\d{1,3})(?P<mark>[hd\N{DEGREE SIGN}: ]) *(?P<minutes>\d\d?(?:[.,]\d*)?)"
    r"(?:[m'\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}: ] *(?:(?P<seconds>\d\d?(?:[.,]\d*(?!.*\.))?)"
    r"(?:[s\"\N{DOUBLE PRIME}\N{RIGHT DOUBLE QUOTATION MARK}]|''|\N{RIGHT SINGLE QUOTATION MARK}{2})?"
    r"(?P<decimals>\.\d+)?)?)?$"
)
# Other minus signs, thin spaces between thousands, and the two ways in which a spreadsheet marks a cell as text.
TYPOGRAPHY = re.compile(
    r"^'(?=[-+\d])|^=\"(?P<cell>[^\"]*)\"$|(?P<minus>[\N{MINUS SIGN}\N{EN DASH}])"
    r"|(?<=\d)[\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}](?=\d{3})"
)
PACKED = ("raj", "dej")  # the Extragalactic Distance Database's hhmmss.s and ddmmss
SPLIT = {"rah": ("rah", "ram", "ras"), "ded": ("ded", "dem", "des", "de-", "design")}  # as CDS has them
DEGREES = {"deg": 1.0, "rad": 180 / np.pi, "hour": 15.0}
NAMED_UNITS = {"al2000": "hour", "al1950": "hour"}  # HyperLEDA's


class Sheet:
    """Those of the plain `names` that are columns of a file. The index is the line of a text file, or else the row."""

    def __init__(self, path: Path, names: Collection[str], *, blank_rows: bool = False) -> None:
        try:
            cells, stated, described, self.meta, self.remarks = read_table(path, names, blank_rows=blank_rows)
        except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
            raise InputError(
                f"Cannot read {path} ({error}). Check the path, or export the table again."
            ) from error
        self.path, self.cells, self._places = path, cells, dict[str, list[int]]()
        self.titles, self.units = dict[str, str](), dict[str, str]()
        """As the file spells the names, and of the columns that state a unit."""
        self.descriptions = dict[str, str]()
        """All that the file says of each column: in its title, as its unit, and in words."""
        for place, (title, column) in enumerate(cells.items()):
            name, bracketed = split_title(title := title.strip())
            unit = unit_in(bracketed) or unit_in(stated[place].strip().strip("()"))
            if _in_per_cent(column):  # a spreadsheet saves percentages with their sign
                unit = "%"
                cells.isetitem(place, _text(column).str.removesuffix("%"))
            for key in (name, f"={title}"):  # the exact spelling tells twins such as b and B apart
                self._places.setdefault(key, []).append(place)
                self.titles[key] = title
                self.descriptions[key] = f"{bracketed} {stated[place]} {described[place]}"
                self._set_unit(key, unit or NAMED_UNITS.get(name, ""))

    def __contains__(self, name: str) -> bool:
        return name in self.titles

    def key(self, title: str) -> str:
        """Return the name of a column that a user gave: its plain one, unless a twin shares that."""
        name, twins = split_title(title)[0], (f"={title}", f"={_bare(title)}")
        return next((twin for twin in twins if twin in self and len(self._places[name]) > 1), name)

    def spells(self, title: str) -> bool:
        """Return whether a column has this name in the same letter case. Brackets after it do not count."""
        return any(_bare(own) == _bare(title) for own in self.titles.values())

    def state(self, name: str, stated: str) -> None:
        """Let a unit or an equinox outrank what was known of a column."""
        self._set_unit(name, unit_in(stated))
        self.descriptions[name] = f"{stated} {self.descriptions[name]}"

    def text(self, name: str) -> pd.Series:
        """Return a column as text."""
        return _text(self._column(name))

    def numbers(
        self, name: str, factors: Mapping[str, float] | None = None, blanks: Collection[float] = ()
    ) -> pd.Series:
        """Return a column as floats with NaN for blanks, times the factor for its unit. The first is the default."""
        column, factor = self._column(name), factors[self._unit(name, factors)] if factors else 1
        values = pd.to_numeric(column, errors="coerce").astype(float)
        if not np.isfinite(values).all():
            own = _own_units(column[values.isna()])
            if factors and len(own):
                if len(wrong := column[own.index[~own["unit"].isin(list(factors))]]):
                    raise self.fault(name, wrong, f"is not in {' or '.join(factors)}", "Convert it.")
                column = column.mask(column.index.isin(own.index), own["number"])
                factor = own["unit"].map(factors).astype(float).reindex(column.index, fill_value=factor)
            values = to_numbers(self.path, column, self.cells)
        return values.mask(values.isin(blanks)) * factor

    def angle(self, name: str, *, hours: bool = False) -> pd.Series:
        """Return a column in degrees. With `hours` it is a right ascension, which is sexagesimal in hours."""
        plain = name not in SPLIT and pd.to_numeric(self._column(name), errors="coerce").notna().all()
        signs = text = (
            self.text(name).str.lower() if name in PACKED or not plain else _text(self._column(name)[:0])
        )
        in_hours = hours and self.units.get(name) != "deg"
        if name in SPLIT and SPLIT[name][1] in self:
            whole, minutes, seconds = (self.numbers(part) if part in self else 0 for part in SPLIT[name][:3])
            signs = next((self.text(sign) + text for sign in SPLIT[name][3:] if sign in self), text)
            if not hours and signs is text and not text.str.contains("[-+]").any():
                raise InputError(
                    f"{self.path} has no sign of its declinations. Name that column DE-, or sign {name}."
                )
        elif (written := text.str.match(SEXAGESIMAL)).any():
            if len(others := text[~written & ~text.str.lower().isin(MISSING)]):
                raise self.fault(
                    name, others, "is not sexagesimal, as the other rows are", "Use one form throughout."
                )
            parts = text.str.extract(SEXAGESIMAL)
            parts["seconds"] += parts["decimals"].fillna("")
            whole, minutes, seconds = (
                parts[part].str.replace(",", ".").astype(float) for part in ("whole", "minutes", "seconds")
            )
            marked = parts["mark"].isin(["h", "d", "\N{DEGREE SIGN}"])
            if hours and not in_hours and not marked.any() and whole.max() < 24:
                raise self._hours_or_degrees(name)
            in_hours = (parts["mark"] == "h") | (in_hours & ~marked)
        elif (size := (values := self.numbers(name, DEGREES)).abs()).max() > 360 and name in PACKED:
            whole, minutes, seconds = size // 10_000, size // 100 % 100, size % 100
        elif hours and name not in self.units and "deg" not in name and values.max() <= 24:
            raise self._hours_or_degrees(name)
        else:
            return values
        if np.any(wrong := (minutes > 60) | (seconds > 60)):
            raise self.fault(name, text[wrong], "has over 60 minutes or seconds", "Correct it.")
        # The sign comes from the text, since that of -00 is lost in a number.
        size = abs(whole) + minutes / 60 + np.nan_to_num(seconds) / 3600
        return size * np.where(signs.str.startswith("-"), -1, 1) * np.where(in_hours, 15, 1)

    def fault(self, name: str, values: pd.Series, cause: str, remedy: str = MEND) -> InputError:
        """Return an error that names the first rows of `values`."""
        rows = ", ".join(map(str, values.index[:5])) + (" and more" if len(values) > 5 else "")
        first = repr(values.iloc[0][:40]) if isinstance(values.iloc[0], str) else f"{values.iloc[0]:.10g}"
        return InputError(
            f"{self.path}, {values.index.name} {rows}: {self.titles[name]} = {first} {cause}. {remedy}"
        )

    def _hours_or_degrees(self, name: str) -> InputError:
        title = split_title(self.titles[name])[0]
        return InputError(
            f"{self.path}: no {title} exceeds 24, so it may be in hours or in degrees. State which, by naming "
            f"the column '{title} [deg]' or '{title} [hour]', or as in --column 'ra={title} [hour]'."
        )

    def _set_unit(self, name: str, unit: str) -> None:
        if unit.strip("-").lower() not in MISSING and known_unit(unit) != "sexagesimal":
            self.units[name] = known_unit(unit) or unit

    def _column(self, name: str) -> pd.Series:
        if len(self._places[name]) > 1:
            raise InputError(
                f"{self.path} has more than one column named {name}. Rename or remove all but one."
            )
        return self.cells.iloc[:, self._places[name][0]].rename(name)

    def _unit(self, name: str, allowed: Collection[str]) -> str:
        if (unit := self.units.get(name, next(iter(allowed)))) not in allowed:
            raise InputError(
                f"{self.path}: {self.titles[name]} is in {unit}, and must be in {' or '.join(allowed)}. Convert it."
            )
        return unit


def read_numbers(path: Path, names: Collection[str]) -> pd.DataFrame:
    """Return those of the plain `names` that are columns of the file, as floats with NaN for blanks."""
    sheet = Sheet(path, names)
    return pd.DataFrame({name: sheet.numbers(name) for name in names if name in sheet})


def to_numbers(path: Path, column: pd.Series, table: pd.DataFrame) -> pd.Series:
    """Return a column as floats, or name the first cell that is no number.

    A comma is the decimal mark only where no number of the `table` has a point, since it may otherwise mark thousands.
    """
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    odd = _text(column[~np.isfinite(numbers)])
    if len(odd := odd[~odd.str.lower().isin(MISSING)]) and not pd.api.types.is_numeric_dtype(column):
        pointed = (_text(other).str.fullmatch(r"[-+]?[\d,]*\.[\d,eE+-]*").any() for _, other in table.items())
        commas = odd.str.contains(",").any() and not any(pointed)
        numbers[odd.index] = pd.to_numeric(odd.str.replace(",", ".") if commas else odd, errors="coerce")
        if len(unread := odd[~np.isfinite(numbers[odd.index])]):
            raise InputError(
                f"{path}, {column.index.name} {unread.index[0]}: {column.name} is {unread.iloc[0][:40]!r}, which is "
                "not a plain number. Use one decimal mark throughout and no thousands separator, or leave it blank."
            )
    return numbers


def _bare(title: str) -> str:
    return re.split(r"[\[(]", title)[0].strip()


def _text(column: pd.Series) -> pd.Series:
    # Where pyarrow is installed, pandas would use its regular expressions, which are not Python's.
    return (
        column.astype(pd.StringDtype("python", np.nan))
        .mask(column.isna(), "")
        .str.strip()
        .str.replace(TYPOGRAPHY, _plain_mark, regex=True)
    )


def _plain_mark(match: re.Match[str]) -> str:
    return "-" if match["minus"] else match["cell"] or ""


def _own_units(cells: pd.Series) -> pd.DataFrame:
    """Return the `number` and the `unit` of those cells that are like 650 kpc."""
    parts = _text(cells[cells != ""]).str.extract(
        r"^(?P<number>[-+]?[\d.,]++(?:[eE][-+]?\d++)?) *+(?P<unit>\D.*)$"
    )
    return parts.assign(unit=parts["unit"].map(known_unit, na_action="ignore")).dropna()


def _in_per_cent(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column) or not column.astype(str).str.contains("%", regex=False).any():
        return False
    return bool((text := _text(column))[~text.str.endswith("%")].str.lower().isin(MISSING).all())
