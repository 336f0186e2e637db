"""Delimited text as people save it, with titles, comments and rows of units around the table."""

import csv
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from darkmap.errors import InputError
from darkmap.io.titles import known_unit, plain_name

HEADER_LINES = 2000  # VizieR describes each column above the header
CONVINCING_ROWS = 50  # under a header, after which no better one is sought
SEPARATORS = (",", ";", "\t", "|", " ")
VALUE = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d[-+\d.,:eEhmsd\N{DEGREE SIGN}'\" ]*")  # a number or an angle
COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[?!]$)")  # but not a spreadsheet's #NAME?
USUAL_UNITS = (None, "deg", "mag", "km/s", "mpc", "J2000")


def read_delimited(path: Path, lines: list[str], names: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns that have one of the plain `names`, as text indexed by line, and the unit under each."""
    start, separator = _find_header(path, lines, names)
    header = _cells(lines[start], separator)
    wanted = [column for column, name in enumerate(header) if plain_name(name) in names]
    reader, line = _split(lines[start + 1 :], separator), start + 1
    rows: dict[int, list[str]] = {}
    units = [""] * len(header)
    for cells in reader:
        first, line = line + 1, start + 1 + reader.line_num
        if any(len(other.split(separator)) >= len(header) for other in lines[first:line]):
            raise InputError(
                f"{path}, line {first}: a quote is left open, and swallows the next row. Close it."
            )
        if not any(cell.strip() for cell in cells) or cells == header:
            continue
        if cells[0].startswith("]]>"):  # the end of the text that VizieR embeds in a VOTable
            break
        if not rows and not _has_values(cells):  # units, formats and descriptions may follow the header
            units = _units(path, line, _cells(lines[line - 1], separator), len(header), separator) or units
        elif not COMMENT.match(cells[0]):
            surplus = any(cell.strip() for cell in cells[len(header) :])
            if len(cells) <= wanted[-1] or surplus or (separator == " " and len(cells) != len(header)):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} values under {len(header)} column names. "
                    "Mend the line, or export the table again."
                )
            rows[line] = [cells[column] for column in wanted]
    index = pd.Index(list(rows), name="line")
    table = pd.DataFrame(list(rows.values()), index, [header[column] for column in wanted], dtype=str)
    return table, [units[column] for column in wanted]


def _find_header(path: Path, lines: list[str], names: Collection[str]) -> tuple[int, str]:
    """Return the line that names most columns. A title may list them too, so the last before any data wins."""
    most, found, data_seen = 1, None, 0
    for number, line in enumerate(lines[:HEADER_LINES]):
        counts = {
            mark: len(set(map(plain_name, _cells(line, mark))).intersection(names)) for mark in SEPARATORS
        }
        separator = max(counts, key=counts.__getitem__)
        if counts[separator] > most or (found and counts[separator] == most and not data_seen):
            most, found, data_seen = counts[separator], (number, separator), 0
        elif found and not line.startswith("#"):
            data_seen += sum(map(_has_values, zip(_cells(line, found[1])))) > 1
            if data_seen > CONVINCING_ROWS:
                break
    if not found:
        raise InputError(
            f"{path} has no header line that names its columns (such as GLON, GLAT, DM). "
            "Save it as UTF-8 text with one, or put its CDS ReadMe beside it."
        )
    return found


def _units(path: Path, line: int, cells: list[str], count: int, separator: str) -> list[str]:
    """Return a unit for each column, if the row is one of units."""
    known = list(map(known_unit, cells))
    if any(known) and (separator != " " or len(cells) == count):
        return [*cells, *[""] * count][:count]
    if any(unit not in USUAL_UNITS for unit in known):
        raise InputError(
            f"{path}, line {line}: {len(cells)} units under {count} column names. Give each column one, or a dash."
        )
    return []


def _has_values(cells: Collection[str]) -> bool:
    return any(VALUE.fullmatch(cell.strip()) for cell in cells)


def _cells(line: str, separator: str) -> list[str]:
    """Split one line above the data, which may be commented out. A unit in brackets stays with its name."""
    line = line[:50_000].lstrip("# ")
    return next(_split([re.sub(r"(?<=\w) (?=[\[(])", "", line) if separator == " " else line], separator), [])


def _split(lines: list[str], separator: str) -> Any:
    if separator == " ":
        lines = [line.strip() for line in lines]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
