"""The tables with which commands answer."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

DIGITS, BLOCK = "%.5g", 4096
QUOTED = frozenset(',"\n\r')


def with_own_columns(answer: Any, table: Path, columns: Mapping[str, str], first: int = 0) -> Any:
    """Put a user's columns before the answer, from its row `first`. A name that is taken gets the suffix _input."""
    import pandas as pd

    from darkmap.io.targets import read_own_columns

    own = read_own_columns(table, columns)
    titles = [str(title).strip() for title in own.columns]
    for title in set(titles) & set(answer):
        renamed = f"{title}_input"
        while renamed in titles:
            renamed += "_input"
        titles = [renamed if one == title else one for one in titles]
    own = own.set_axis(titles, axis=1).set_axis(range(first, first + len(own))).reindex(answer.index)
    return pd.concat([own, answer], axis=1)


def write_csv(table: Any, output: Path | None) -> None:
    """Write a table to a file, or else to standard output. No text in it is a spreadsheet's formula."""
    from pandas.io.common import get_handle

    from darkmap.io.atomic import atomic
    from darkmap.report.tables import inert

    with ExitStack() as stack:
        file = sys.stdout
        if output:
            draft = stack.enter_context(atomic(output))
            # This is how to_csv opens a file, and so compresses by the suffix.
            file = stack.enter_context(get_handle(draft, "w", encoding="utf-8", compression="infer")).handle
        table[:0].rename(columns=inert).to_csv(file, index=False)
        for first in range(0, len(table), BLOCK):
            file.write("\n".join(map(",".join, zip(*_pieces(table[first : first + BLOCK])))) + "\n")


def _pieces(table: Any) -> Iterator[list[str]]:
    """Yield the rows' text, column by column. One format for many numbers is five times faster than pandas."""
    from darkmap.report.tables import inert

    for numeric, run in groupby(range(table.shape[1]), lambda place: table.dtypes.iloc[place].kind == "f"):
        if numeric:
            numbers = table.iloc[:, list(run)].to_numpy(float)
            line = ",".join([DIGITS] * numbers.shape[1]) + "\n"
            yield (line * len(numbers) % tuple(numbers.ravel().tolist())).replace("nan", "").splitlines()
        for place in () if numeric else run:
            cells = map(inert, table.iloc[:, place].astype(str).fillna("").tolist())
            yield [cell if QUOTED.isdisjoint(cell) else f'"{cell.replace('"', '""')}"' for cell in cells]
