"""Tables as people have them: delimited text, CDS fixed width, ECSV, FITS and VOTable."""

import csv
import gzip
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import ascii
from astropy.table import Table

from darkmap.errors import InputError

MOST_BYTES = 2**29
HEADER_LINES = 2000  # VizieR describes each column above the header
SEPARATORS = (",", ";", "\t", "|", " ")
MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---")
ASTROPY_FORMATS = {
    ".ecsv": "ascii.ecsv",
    ".fits": "fits",
    ".fit": "fits",
    ".vot": "votable",
    ".xml": "votable",
}


def read_numbers(path: Path, names: Collection[str]) -> pd.DataFrame:
    """Return those of the lower-case `names` that are columns of the file, as floats with NaN for blanks.

    The index is the line of a delimited file, or else the row, and is named accordingly.
    """
    try:
        table = _read(path, names)
    except (OSError, EOFError, ValueError, csv.Error) as error:
        raise InputError(
            f"Cannot read {path} ({error}). Check the path, or export the table again."
        ) from error
    table.columns = pd.Index([_plain(name) for name in table.columns])
    table = table.loc[:, table.columns.isin(names)]
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise InputError(f"{path} has more than one column named {name}. Rename or remove all but one.")
    return to_numbers(path, table)


def _read(path: Path, names: Collection[str]) -> pd.DataFrame:
    name = path.name.removesuffix(".gz")
    with (gzip.open if name != path.name else open)(path, "rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} exceeds {MOST_BYTES >> 20} MB. Export only the nearby galaxies.")
    if re.search(rb'QUERY_STATUS"?\s*(?:value)?=\s*"?OVERFLOW|truncated result', content):
        raise InputError(f"{path} says that it was cut off at a row limit. Export it with unlimited rows.")
    readme = path.with_name("ReadMe")
    if kind := ASTROPY_FORMATS.get(Path(name).suffix.lower()):
        table = Table.read(path, format=kind)
    elif readme.is_file() and re.search(rf"^ *{re.escape(name)} ", readme.read_text(errors="replace"), re.M):
        reader = ascii.get_reader(ascii.Cds, readme=str(readme))
        reader.data.table_name = name
        table = reader.read(content.decode(errors="replace").splitlines())
    else:
        return _read_delimited(path, content.decode("utf-8-sig", errors="replace").splitlines(), names)
    frame = table[[column for column in table.colnames if _plain(column) in names]].to_pandas()
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


def _read_delimited(path: Path, lines: list[str], names: Collection[str]) -> pd.DataFrame:
    def known(start: int, separator: str) -> int:
        cells: list[str] = next(_split([lines[start].lstrip("# ")[:50_000]], separator), [])
        return len({_plain(cell) for cell in cells}.intersection(names))

    starts = range(min(len(lines), HEADER_LINES))
    # Among equals the last line wins, since a title may list the columns too.
    choices = [(known(start, mark), start, -rank) for start in starts for rank, mark in enumerate(SEPARATORS)]
    found, start, rank = max(choices, default=(0, 0, 0))
    if found < 2:
        raise InputError(
            f"{path} has no header line that names its columns (such as GLON, GLAT, DM). "
            "Save it as UTF-8 text with one, or put its CDS ReadMe beside it."
        )
    reader = _split([lines[start].lstrip("# "), *islice(lines, start + 1, None)], SEPARATORS[-rank])
    header = next(reader)
    wanted = [column for column, name in enumerate(header) if _plain(name) in names]
    rows: dict[int, list[str]] = {}
    for cells in reader:
        if not any(cell.strip() for cell in cells) or cells[0].startswith("#") or cells == header:
            continue
        # Units, formats and descriptions may follow the header.
        if not rows and not any(re.fullmatch(r"[-+]?[\d.,]+", cell.strip()) for cell in cells):
            continue
        line = start + reader.line_num
        if (
            len(cells) <= wanted[-1]
            or any(cell.strip() for cell in cells[len(header) :])
            or (SEPARATORS[-rank] == " " and len(cells) != len(header))
        ):
            raise InputError(
                f"{path}, line {line}: {len(cells)} values under {len(header)} column names. "
                "Mend the line, or export the table again."
            )
        rows[line] = [cells[column] for column in wanted]
    index = pd.Index(list(rows), name="line")
    return pd.DataFrame(list(rows.values()), index, [header[column] for column in wanted], dtype=str)


def _split(lines: list[str], separator: str) -> Any:
    if separator == " ":
        lines = [line.strip() for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _plain(name: str) -> str:
    return name.strip().lower()


def to_numbers(path: Path, table: pd.DataFrame) -> pd.DataFrame:
    """Return a table's text as floats, or name the first cell that is none."""
    text = {
        name: column.astype(str).fillna("").str.strip().str.replace("\N{MINUS SIGN}", "-")
        for name, column in table.items()
        if not pd.api.types.is_numeric_dtype(column)
    }
    # A comma is the decimal mark only where no number has a point: otherwise it may mark thousands.
    decimal_comma = not any(column.str.contains(".", regex=False).any() for column in text.values())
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
