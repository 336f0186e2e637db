"""From a file's bytes to a table of cells: delimited text by pandas, and CDS, ECSV, FITS and VOTable by astropy.

A catalogue is read in one pass: this module, then `sheet` for named columns with units, then `catalog_columns`.
"""

import csv
import gzip
import io
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise, product, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from astropy.io import ascii, fits, votable
from astropy.table import Table

from darkmap.errors import InputError

MISSING = ("", "nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---", "...")
MOST_BYTES = 2**29
ASTROPY_FORMATS = {".ecsv": "ascii.ecsv", ".fits": "fits", ".fit": "fits"}
ASTROPY_FORMATS |= dict.fromkeys((".tbl", ".ipac"), "ascii.ipac") | dict.fromkeys(
    (".vot", ".votable", ".xml"), "votable"
)
HEADER_LINES = 2000  # VizieR describes each column above the header
CONVINCING_ROWS = 50  # under a header, after which no better one is sought
VALUE = re.compile(
    r"(=\"|')?[-+\N{MINUS SIGN}\N{EN DASH}]?[.,]?\d[-+\d.,:ehmsd\N{DEGREE SIGN}'\" ]*", re.I
)  # a number or an angle
# The spellings of each unit, in lower case and without spaces, dots or brackets.
UNITS = {
    "deg": r"deg(rees?)?|\N{DEGREE SIGN}",
    "rad": r"rad(ians?)?",
    "hour": r"h|hr|hours?|hourangle",
    "mag": r"mag(nitude)?s?",
    "km/s": r"km/s(ec)?|kms-1",
    "m/s": r"m/s|ms-1",
    "mpc": r"mpc",
    "kpc": r"kpc",
    "pc": r"pc",
    "mpc/h": r"mpc/(little)?h|mpch-1|h-1mpc",
    "%": r"%|percent|pct|001",  # astropy reads that of FITS as 0.01
    "redshift": r"z|c|redshift",
    "sexagesimal": r"[hd]+:?m+:?s+",
}
EQUINOX = re.compile(r"[BJ]?(19|20)\d\d(\.\d*)?|FK[45]|ICRS", re.I)
RULE = re.compile(r"[-=+|,;\s]*(---|===)[-=+|,;\s]*+")
USUAL_UNITS = (None, "deg", "mag", "km/s", "mpc", "sexagesimal")


class Cells(NamedTuple):
    """The wanted columns of a table, indexed by line or row, and what its file says of them."""

    values: pd.DataFrame
    units: list[str]
    descriptions: list[str]
    meta: Mapping[str, Any]
    remarks: str
    """On the whole table."""


def known_unit(text: str) -> str | None:
    """Return the key in `UNITS` of a spelling."""
    spelled = re.sub(r"[\s.^{}\[\]()\"]", "", text[:30].lower())
    return next((unit for unit, pattern in UNITS.items() if re.fullmatch(pattern, spelled)), None)


def split_title(title: str) -> tuple[str, str]:
    """Return a column's plain name, in lower case with underscores, and what the brackets after it state.

    That is a unit, an equinox or both.
    """
    name, stated = title[:200], list[str]()
    while (match := re.fullmatch(r"(.+)[\[(]([^\[\]()]+)[\])]\s*", name)) and all(
        known_unit(part) or EQUINOX.fullmatch(part.strip()) for part in match[2].split(",")
    ):
        name, stated = match[1], [*stated, match[2]]
    return "_".join((name if stated else title).lower().split()), ",".join(stated)


def unit_in(stated: str) -> str:
    """Return the first part of what a title states that is no equinox."""
    return next((part.strip() for part in stated.split(",") if not EQUINOX.fullmatch(part.strip())), "")


def plain_name(title: str) -> str:
    """Return the name of `split_title`."""
    return split_title(title)[0]


def read_table(path: Path, names: Collection[str], *, whole: bool = False, blank_rows: bool = False) -> Cells:
    """Return the columns with these plain names, or the `whole` table.

    Of several tables in a file, the one that has most is read. `blank_rows` keeps the lines that lack their values.
    """
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} exceeds {MOST_BYTES >> 20} MB. Export only the nearby galaxies.")
    if re.search(rb'QUERY_STATUS"?\s*(?:value)?=\s*"?OVERFLOW|truncated result', content):
        raise InputError(f"{path} says that it was cut off at a row limit. Export it with unlimited rows.")
    text = content.decode("utf-8-sig", errors="replace")
    try:
        tables = _read_with_astropy(path, text)
    except Exception as error:  # a damaged header fails in many ways
        raise ValueError(error) from error
    if tables is None:
        return _read_delimited(path, text, names, whole, blank_rows)
    table = _fullest(path, [(table, table.colnames) for table in tables], names)
    wanted = [column for column in table.colnames if whole or plain_name(column) in names]
    cells = table[wanted].to_pandas() if wanted else pd.DataFrame()
    for title in cells.columns[cells.dtypes == "object"]:  # FITS has bytes
        cells[title] = cells[title].map(
            lambda cell: cell.decode(errors="replace") if isinstance(cell, bytes) else cell
        )
    rows = pd.RangeIndex(1, len(cells) + 1, name="row")
    units = [str(table[column].unit) for column in wanted]
    descriptions = [
        str(table[column].description or table.meta.get(f"TCOMM{table.colnames.index(column) + 1}", ""))
        for column in wanted
    ]
    remarks = "\n".join(f"{key} {value}" for key, value in table.meta.items() if key != "provenance")
    return Cells(cells.set_axis(rows), units, descriptions, table.meta, remarks)


def _read_with_astropy(path: Path, text: str) -> list[Table] | None:
    """Return the tables of a file, unless it is delimited text."""
    name, readme = path.name.removesuffix(".gz"), path.with_name("ReadMe")
    kind = ASTROPY_FORMATS.get(".ecsv" if text.startswith("# %ECSV") else Path(name).suffix.lower())
    if kind == "fits":
        with fits.open(path) as file:
            return [Table.read(path, hdu=at) for at, part in enumerate(file) if not part.is_image]
    # astropy finds no rows in the VOTables in which VizieR embeds delimited text, which ends at ]]>.
    if kind == "votable" and "<CSV " not in text:
        document = votable.parse(path)
        tables = [table.to_table(use_names_over_ids=True) for table in document.iter_tables()]
        for table, system in product(tables, document.iter_coosys()):
            table.meta.setdefault("equinox", system.equinox or system.system)
        return tables
    if kind and kind != "votable":
        return [Table.read(path, format=kind)]
    if readme.is_file() and re.search(rf"^ *{re.escape(name)} ", readme.read_text(errors="replace"), re.M):
        reader = ascii.get_reader(ascii.Cds, readme=str(readme))
        reader.data.table_name = name
        return [reader.read(text.splitlines())]
    return (
        [ascii.read(text.splitlines(), format="cds")] if "\nByte-by-byte Description" in f"\n{text}" else None
    )


def _fullest[Item](path: Path, tables: list[tuple[Item, list[str]]], names: Collection[str]) -> Item:
    """Return the table whose titles have most of the `names`."""
    if not tables:
        raise InputError(f"{path} holds no table. Check which file was meant.")
    counts = [len(set(map(plain_name, titles)).intersection(names)) for _, titles in tables]
    if counts.count(max(counts)) > 1:
        raise InputError(
            f"{path} holds {len(tables)} tables that are alike. Export only that of the galaxies."
        )
    return tables[counts.index(max(counts))][0]


def _read_delimited(path: Path, text: str, names: Collection[str], whole: bool, blank_rows: bool) -> Cells:
    if "\0" in text[:4096]:
        raise InputError(
            f"{path} is not UTF-8 text: it is UTF-16, a workbook or another binary file. Save it as CSV in UTF-8, "
            "or give it the suffix of its format."
        )
    lines, tables = text.splitlines(), []
    starts = [at for at, line in enumerate(lines) if line.startswith(("#Table\t", "<TABLE "))][1:]  # VizieR's
    for first, stop in pairwise([0, *starts, len(lines)]):
        if found := _find_header(lines[first : min(stop, first + HEADER_LINES)], names):
            tables.append(
                ((first, first + found[0], stop, found[1]), _cells(lines[first + found[0]], found[1]))
            )
    if not tables:
        raise InputError(
            f"{path} has no header line that names its columns (such as GLON, GLAT, DM). "
            "Save it as UTF-8 text with one, or put its CDS ReadMe beside it."
        )
    first, start, stop, separator = _fullest(path, tables, names)
    above, lines = (
        lines[first:start],
        [*lines[:start], *takewhile(lambda line: not line.startswith("]]>"), lines[start:stop])],
    )
    header = _cells(lines[start], separator)
    descriptions = [
        _description(title.strip(), above) if plain_name(title) in names else "" for title in header
    ]
    wanted, units = [at for at, title in enumerate(header) if plain_name(title) in names], [""] * len(header)
    rows: dict[int, str] = {}
    # A spreadsheet's #NAME? is no comment.
    comment = re.compile(rf' *"?#(?!(N/A|[A-Z/0]+[?!])"?({re.escape(separator)}|$))')
    for number, line, count, filled in _records(path, lines, start + 1, separator, len(header)):
        if (
            blank_rows
            and count == len(header)
            and not (RULE.fullmatch(line) or comment.match(line))
            and _is_blank(line, separator, wanted)
        ):
            rows[number] = line
        elif not rows and not _count_values(cells := _cells(line, separator)):
            units = (
                _units(path, number, cells, len(header), separator) or units
            )  # or formats, or descriptions
            if len(cells) == len(header):
                descriptions = [f"{before} {cell}" for before, cell in zip(descriptions, cells)]
        elif not (
            RULE.fullmatch(line)
            or comment.match(line)
            or (header[wanted[0]] in line and _cells(line, separator) == header)
        ):
            uneven = filled > len(header) or count < (len(header) if separator == " " else wanted[-1] + 1)
            if (uneven or filled == 1) and not _count_values(_cells(line, separator)):
                continue  # a footnote
            if uneven:
                spaces = "Between spaces, a blank needs a dash and a name with a space needs quotes. " * (
                    separator == " "
                )
                raise InputError(
                    f"{path}, line {number}: {count} values under {len(header)} column names. {spaces}"
                    "Mend the line, or export the table again."
                )
            rows[number] = line
    wanted = list(range(len(header))) if whole else wanted
    data = io.StringIO("\n".join([separator.join("x" * len(header)), *rows.values()]))
    table = pd.read_csv(
        data,
        sep=separator,
        usecols=wanted,
        index_col=False,
        dtype=str,
        na_filter=False,
        skipinitialspace=True,
    )
    table.columns, table.index = [header[at] for at in wanted], pd.Index(list(rows), name="line")
    return Cells(
        table, [units[at] for at in wanted], [descriptions[at] for at in wanted], {}, "\n".join(above)
    )


def _is_blank(line: str, separator: str, wanted: list[int]) -> bool:
    """Return whether a row lacks its values, and is no row of units."""
    cells = line.split(separator) if '"' not in line else _cells(line, separator)
    absent = sum(cells[at].strip().lower() in MISSING for at in wanted if at < len(cells))
    return absent > 1 and not any(map(known_unit, cells[1:]))


def _description(title: str, lines: list[str]) -> str:
    """Return what a comment above the header says of a column, as VizieR's do and as in `# RA: ...`."""
    start = re.compile(rf"# *(Column\t{re.escape(title)}\t|{re.escape(title)} *[:=])")
    return next((line[match.end() :] for line in lines if (match := start.match(line))), "")


def _find_header(lines: list[str], names: Collection[str]) -> tuple[int, str] | None:
    """Return the line that names most columns. A title may list them too, so the last before any data wins."""
    most, found, data_seen = 1, None, 0
    for number, line in enumerate(lines):
        counts = {
            mark: len(set(map(plain_name, _cells(line, mark))).intersection(names)) for mark in ",;\t| "
        }
        separator = max(counts, key=counts.__getitem__)
        if counts[separator] > most or (found and counts[separator] == most and not data_seen):
            most, found, data_seen = counts[separator], (number, separator), 0
        elif found and not line.startswith("#"):
            data_seen += _count_values(_cells(line, found[1])) > 1
            if data_seen > CONVINCING_ROWS:
                break
    return found


def _records(
    path: Path, lines: list[str], start: int, separator: str, width: int
) -> Iterator[tuple[int, str, int, int]]:
    """Yield the line number and text of each row, and its number of cells with and without the empty ones at its end.

    pandas would pad a short row in silence, and cannot name the line of a fault.
    """
    quoted = re.compile(rf'(?<![^{re.escape(separator)}]) *"(?:[^"]|"")*+("?)')
    blank, opened = f' \t"{separator}', ""
    for number, line in enumerate(lines[start:], start + 1):
        if opened and line.count(separator) >= width - 1:
            break
        line, opened = opened + (re.sub(" +", " ", line.strip()) if separator == " " else line), ""
        if '"' in line and not all(quoted.findall(line)):
            opened, first = f"{line} ", number
        elif line.strip(blank):
            bare = quoted.sub(lambda cell: "x" * bool(cell[0].strip(' "')), line) if '"' in line else line
            yield number, line, bare.count(separator) + 1, bare.rstrip(blank).count(separator) + 1
    if opened:
        raise InputError(f"{path}, line {first}: a quote is left open, and swallows the next row. Close it.")


def _units(path: Path, line: int, cells: list[str], count: int, separator: str) -> list[str]:
    """Return a unit for each column, if the row is one of units."""
    known = list(map(known_unit, cells))
    if any(known) and (separator != " " or len(cells) == count):
        return [*cells, *[""] * count]
    if any(unit not in USUAL_UNITS for unit in known):
        raise InputError(
            f"{path}, line {line}: {len(cells)} units under {count} column names. Give each column one, or a dash."
        )
    return []


def _count_values(cells: list[str]) -> int:
    return sum(bool(VALUE.fullmatch(cell.strip())) for cell in cells)


def _cells(line: str, separator: str) -> list[str]:
    """Split one line above the data, which may be commented out. A unit in brackets stays with its name."""
    line = line[:50_000].lstrip("# ")
    line = re.sub(r"(?<=\w) (?=[\[(])", "", line).strip() if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
