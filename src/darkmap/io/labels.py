"""The parameters of a suite's simulations: CAMELS' CosmoAstroSeed and params files, or a user's table like them."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import mode

import pandas as pd

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.settings import CAMELS_PARAMETERS
from darkmap.io.sheet import to_numbers

MOST_BYTES = 2**26
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]*\d[.]?([eE][-+]?\d+)?")
SYNONYMS = {"omegam": r"(om|omega)(m(atter)?)?(0|z0)?|matterdensity", "sigma8": r"sig(ma)?8"}


def read_labels(path: Path, subset: str, parameters: Sequence[str] | None = None) -> pd.DataFrame:
    """Return a row for each simulation of a set such as LH, indexed by its name.

    `parameters` chooses among the columns that a header names. Without a header it names the first columns, and
    by default six are those of CAMELS. Rows without names are numbered from 0.
    """
    table, titles = read_cells(path, "simulation")
    # Columns of words hold the simulations' names, or remarks.
    words = [key for key, column in table.items() if any(column) and not any(map(NUMBER.fullmatch, column))]
    names = pd.Series([f"{subset}_{row}" for row in range(len(table))], table.index)
    if words:
        names = table[max(words, key=lambda key: table[key].str.fullmatch(r"\w+_\w+").sum())]
    header = [name for key, name in enumerate(titles) if key not in words] if titles else None
    table = _named(path, table.drop(columns=words), header, parameters)
    cells = table[(chosen := names.str.upper().str.startswith(f"{subset.upper()}_"))]
    table = pd.DataFrame({name: to_numbers(path, column, cells) for name, column in cells.items()})
    if table.empty:
        raise InputError(
            f"{path} has no simulation named like {subset}_0. Set the suite's set to the one that it has."
        )
    if len(faulty := table.index[table.isna().any(axis=1) | names[chosen].duplicated()]):
        raise InputError(f"{path}, line {faulty[0]}: a value is missing or the name is repeated. Mend it.")
    return table.set_axis(pd.Index([subset + name[len(subset) :] for name in names[chosen]], name="Name"))


def read_cells(path: Path, item: str) -> tuple[pd.DataFrame, list[str] | None]:
    """Return the text of a table of numbers that has a row for each `item`, and its header if it has one."""
    if not path.is_file() or path.stat().st_size > MOST_BYTES:
        raise InputError(
            f"{path} is missing or exceeds {MOST_BYTES >> 20} MB. Name a table with a row for each {item}."
        )
    lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    data = [line for line in lines if re.search(r"\d", line) and not line.lstrip().startswith("#")]
    separator = _separator(data[-1] if data else "")
    rows = {number: cells for number, line in enumerate(lines, 1) if any(cells := _cells(line, separator))}
    comments = {number for number in rows if lines[number - 1].lstrip().startswith("#")}
    numeric = {n: row for n, row in rows.items() if n not in comments and any(map(NUMBER.fullmatch, row))}
    if not numeric:
        raise InputError(f"{path} has no rows of numbers. Give one row for each {item}.")
    # A title may hold a number too, but is not as wide as most rows.
    width = mode(len(row) for row in reversed(numeric.values()))
    first = next(number for number, row in numeric.items() if len(row) == width or NUMBER.fullmatch(row[-1]))
    headers = [row for number, row in rows.items() if number < first and len(row) == width]
    rows = {number: row for number, row in rows.items() if number >= first and number not in comments}
    for number, row in rows.items():
        if len(row) != width:
            raise InputError(f"{path}, line {number}: {len(row)} values, where most have {width}. Mend it.")
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"))
    return table, headers[-1] if headers else None


def write_labels(path: Path, labels: pd.DataFrame) -> None:
    """Write the layout of a CosmoAstroSeed file."""
    with atomic(path) as draft:
        labels.to_csv(draft, sep=" ", index_label="#Name")


def _plain(title: str) -> str:
    """Return what all spellings of a parameter share, in LaTeX and Greek letters too."""
    title = title.lower().replace("\N{GREEK SMALL LETTER OMEGA}", "omega")
    title = re.sub(r"\\(mathrm|rm|text)|[\W_]", "", title.replace("\N{GREEK SMALL LETTER SIGMA}", "sigma"))
    return next((name for name, pattern in SYNONYMS.items() if re.fullmatch(pattern, title)), title)


def _separator(row: str) -> str:
    if marks := [mark for mark in ";|\t" if mark in row.strip()]:
        return marks[0]
    return "," if "," in row and (", " in row or len(row.split()) == 1) else " "


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip().lstrip("# ").rstrip(separator)
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _named(
    path: Path, table: pd.DataFrame, header: list[str] | None, wanted: Sequence[str] | None
) -> pd.DataFrame:
    spellings = {_plain(name): name for name in (*CAMELS_PARAMETERS, "seed", *(wanted or ()))}
    if header:
        columns = [spellings.get(_plain(name), name) for name in header]
    elif wanted or table.shape[1] == len(CAMELS_PARAMETERS):
        columns = list(wanted or CAMELS_PARAMETERS)[: table.shape[1]]
    else:
        raise InputError(
            f"{path} has {table.shape[1]} columns and no header. Add one, or set the suite's parameters."
        )
    wanted = wanted or [name for name in columns if name != "seed"]
    if unclear := [name for name in wanted if columns.count(name) != 1]:
        raise InputError(
            f"{path} needs exactly one column {unclear[0]}, and has {', '.join(columns)}. Mend its header."
        )
    return table.iloc[:, [columns.index(name) for name in wanted]].set_axis(list(wanted), axis=1)
