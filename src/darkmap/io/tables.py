"""Tables as people have them: delimited text, CDS fixed width, ECSV, FITS and VOTable."""

import csv
import gzip
import re
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import ascii
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.io.delimited import HEADER_LINES, read_delimited
from darkmap.io.titles import known_unit, plain_name, split_unit

MOST_BYTES = 2**29
MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---", "...")
MEND = "Correct the value, leave it blank or remove the row."
ASTROPY_FORMATS = {
    ".ecsv": "ascii.ecsv",
    ".tbl": "ascii.ipac",
    ".ipac": "ascii.ipac",
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".votable": "votable",
    ".xml": "votable",
}


@dataclass(frozen=True)
class Sheet:
    """Some columns of a table, under their `plain_name`. The index is the line of a delimited file, or else the row."""

    path: Path
    cells: pd.DataFrame
    titles: dict[str, str]
    """The names as the file spells them."""
    units: dict[str, str]
    """Of the columns that state one."""
    meta: Mapping[str, Any]

    def __contains__(self, name: str) -> bool:
        return name in self.titles

    def text(self, name: str) -> pd.Series:
        """Return a column as text."""
        return _text(self._only([name])[name])

    def numbers(self, *names: str) -> pd.DataFrame:
        """Return columns as floats, with NaN for blanks."""
        return to_numbers(self.path, self._only(names), self.decimal_comma)

    @cached_property
    def decimal_comma(self) -> bool:
        """Whether no number has a point."""
        return _lacks_points(self.cells)

    def factor(self, name: str, factors: Mapping[str, float]) -> float:
        """Return the factor for a column's unit. The first is that of a column that states none."""
        if (unit := self.units.get(name, next(iter(factors)))) not in factors:
            raise InputError(
                f"{self.path}: {self.titles[name]} is in {unit}, and must be in {' or '.join(factors)}. Convert it."
            )
        return factors[unit]

    def fault(self, name: str, values: pd.Series, cause: str, remedy: str = MEND) -> InputError:
        """Return an error that names the first rows of `values`."""
        rows = ", ".join(map(str, values.index[:5])) + (" and more" if len(values) > 5 else "")
        first = repr(values.iloc[0][:40]) if isinstance(values.iloc[0], str) else f"{values.iloc[0]:.10g}"
        return InputError(
            f"{self.path}, {values.index.name} {rows}: {self.titles[name]} = {first} {cause}. {remedy}"
        )

    def _only(self, names: Sequence[str]) -> pd.DataFrame:
        table = self.cells[list(names)]
        if table.columns.has_duplicates:
            name = table.columns[table.columns.duplicated()][0]
            raise InputError(
                f"{self.path} has more than one column named {name}. Rename or remove all but one."
            )
        return table


def read_sheet(path: Path, names: Collection[str]) -> Sheet:
    """Read those of the plain `names` that are columns of the file."""
    try:
        cells, stated, meta = _read(path, names)
    except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        raise InputError(
            f"Cannot read {path} ({error}). Check the path, or export the table again."
        ) from error
    keys, places = [plain_name(title) for title in cells.columns], list(range(cells.shape[1]))
    # Twins such as b and B are also kept under their own spelling.
    twins = [place for place in places if keys.count(keys[place]) > 1]
    keys += [f"={cells.columns[place].strip()}" for place in twins]
    plain, titles, units = cells.iloc[:, places + twins].set_axis(keys, axis=1), {}, {}
    for position, (key, place) in enumerate(zip(keys, places + twins)):
        titles[key], column = cells.columns[place].strip(), cells.iloc[:, place]
        unit = split_unit(titles[key])[1] or stated[place].strip()
        if unit.strip("-").lower() not in MISSING and known_unit(unit) != "J2000":
            units[key] = known_unit(unit) or unit
        # A spreadsheet saves percentages with their sign.
        if not pd.api.types.is_numeric_dtype(column) and _in_per_cent(text := _text(column)):
            units[key] = "%"
            plain.isetitem(position, text.str.removesuffix("%"))
    return Sheet(path, plain, titles, units, meta)


def read_numbers(path: Path, names: Collection[str]) -> pd.DataFrame:
    """Return those of the plain `names` that are columns of the file, as floats with NaN for blanks."""
    sheet = read_sheet(path, names)
    return sheet.numbers(*sheet.titles)


def _read(path: Path, names: Collection[str]) -> tuple[pd.DataFrame, list[str], Mapping[str, Any]]:
    """Return the wanted columns, their units and the table's metadata."""
    name = path.name.removesuffix(".gz")
    with (gzip.open if name != path.name else open)(path, "rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} exceeds {MOST_BYTES >> 20} MB. Export only the nearby galaxies.")
    if re.search(rb'QUERY_STATUS"?\s*(?:value)?=\s*"?OVERFLOW|truncated result', content):
        raise InputError(f"{path} says that it was cut off at a row limit. Export it with unlimited rows.")
    readme, lines = path.with_name("ReadMe"), content.decode("utf-8-sig", errors="replace").splitlines()
    # astropy finds no rows in the VOTables in which VizieR embeds delimited text.
    suffix = ".ecsv" if content.startswith(b"# %ECSV") else Path(name).suffix.lower()
    if (kind := ASTROPY_FORMATS.get(suffix)) and b"<CSV " not in content:
        table = Table.read(path, format=kind)
    elif readme.is_file() and re.search(rf"^ *{re.escape(name)} ", readme.read_text(errors="replace"), re.M):
        reader = ascii.get_reader(ascii.Cds, readme=str(readme))
        reader.data.table_name = name
        table = reader.read(lines)
    elif any(line.startswith("Byte-by-byte Description") for line in lines[:HEADER_LINES]):
        table = ascii.read(lines, format="cds")
    else:
        return *read_delimited(path, lines, names), {}
    wanted = [column for column in table.colnames if plain_name(column) in names]
    frame = table[wanted].to_pandas() if wanted else pd.DataFrame()
    index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return frame.set_axis(index), [str(table[column].unit) for column in wanted], table.meta


def _text(column: pd.Series) -> pd.Series:
    if column.dtype == object:  # FITS has bytes
        column = column.map(lambda cell: cell.decode(errors="replace") if isinstance(cell, bytes) else cell)
    return column.astype(str).mask(column.isna(), "").str.strip().str.replace("\N{MINUS SIGN}", "-")


def _in_per_cent(text: pd.Series) -> bool:
    signed = text.str.endswith("%")
    return bool(signed.any() and text[~signed].str.lower().isin(MISSING).all())


def _lacks_points(table: pd.DataFrame) -> bool:
    """A comma is the decimal mark only where no number has a point: otherwise it may mark thousands."""
    texts = (_text(column) for _, column in table.items() if not pd.api.types.is_numeric_dtype(column))
    return not any(column.str.fullmatch(r"[-+]?[\d,]*\.[\d,eE+-]*").any() for column in texts)


def to_numbers(path: Path, table: pd.DataFrame, decimal_comma: bool | None = None) -> pd.DataFrame:
    """Return a table's text as floats, or name the first cell that is none."""
    table, decimal_comma = table.copy(), _lacks_points(table) if decimal_comma is None else decimal_comma
    text = {
        name: _text(column) for name, column in table.items() if not pd.api.types.is_numeric_dtype(column)
    }
    for name, column in text.items():
        numbers = pd.to_numeric(column.str.replace(",", ".") if decimal_comma else column, errors="coerce")
        unread = column[~np.isfinite(numbers) & ~column.str.lower().isin(MISSING)]
        if len(unread):
            raise InputError(
                f"{path}, {table.index.name} {unread.index[0]}: {name} is {unread.iloc[0][:40]!r}, which is not "
                "a plain number. Use one decimal mark throughout and no thousands separator, or leave it blank."
            )
        table[name] = numbers
    return table.astype(float)
