"""Tables in CSV, LaTeX and Markdown."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.report.credit import credit

# A signed number or angle is no formula.
FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.,:dhms'\" \N{DEGREE SIGN}]*(?:[eE][-+]?\d+)?$)")
_LATEX = {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "\n": " ",
}


def escape(text: str) -> str:
    """Return text that LaTeX prints as it stands."""
    return re.sub(r"[\\^~<>|\n&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), text)


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]], provenance: Provenance) -> None:
    """Write rows, each with the catalogue and simulation unless it names its own.

    The whole provenance goes in a JSON file of the same stem, so that equal results give equal tables.
    """
    write_document(path.with_suffix(".json"), {}, provenance)
    origin: dict[str, Any] = {key: provenance[key] for key in ("catalog", "simulation") if key in provenance}
    columns = [*dict.fromkeys(key for row in rows for key in row if key not in origin), *origin]
    with atomic(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in {**origin, **row}.items()} for row in rows)


def inert(text: str) -> str:
    """Return text that a spreadsheet does not run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return inert(value)
    return value if value is None or isinstance(value, int) else f"{value:.4g}"


def write_latex(
    path: Path, header: Sequence[str], rows: Sequence[Sequence[str]], caption: str, provenance: Provenance
) -> None:
    """Write a table environment from cells that are already LaTeX."""
    lines = [
        r"\begin{table*}",
        rf"\caption{{{caption} {escape(credit(provenance))}}}",
        rf"\begin{{tabular}}{{{'l' * len(header)}}}",
        r"\hline",
        " & ".join(header) + r" \\ \hline",
        *(" & ".join([*row, *[""] * (len(header) - len(row))]) + r" \\" for row in rows),
        r"\hline",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    with atomic(path) as draft:
        draft.write_text("\n".join(lines) + "\n", encoding="utf-8")


def escape_markdown(text: str) -> str:
    """Return text that Markdown shows as it stands, on one line."""
    return re.sub(r"[\\`*|\[\]&]|<(?! )|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table of plain text in Markdown."""
    first, *rest = (f"| {' | '.join(map(escape_markdown, row))} |" for row in (header, *rows))
    return "\n".join([first, "|" + "---|" * len(header), *rest])
