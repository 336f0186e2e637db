"""The first page of an analysis in the report: what made it, and its tables."""

from html import escape
from pathlib import Path

import pandas as pd

from darkmap.io.atomic import atomic
from darkmap.io.store import read_document
from darkmap.report.credit import LABELS

STYLE = (
    "body { font: 15px system-ui, sans-serif; margin: 1rem 2rem } p { max-width: 50rem } div { overflow-x: auto } "
    "table { border-collapse: collapse } "
    "th, td { text-align: left; padding: .2rem .6rem; border-bottom: 1px solid #ccc }"
)


def write_overview(
    *, metrics: Path, tables: list[Path], captions: list[str], title: str, output: Path
) -> None:
    """Write HTML in which all that came from a user's files is text."""
    found = read_document(metrics)
    validation = found.values.get("validation", {})
    record = found.provenance | ({"test": validation["test"]} if validation else {})
    origin = {label: record[key] for key, label in LABELS.items() if key in record}
    origin["Software"] = ", ".join(
        map(" ".join, {"darkmap": record["darkmap"], **record["packages"]}.items())
    )
    parts = [
        f"<h1>{escape(title)}</h1>",
        *(f"<p><b>{label}:</b> {escape(text)}</p>" for label, text in origin.items()),
    ]
    if targets := validation.get("targets"):
        rows = [
            (row["measure"], _span(row["range"]), _span(row["allowed"]), "yes" if row["met"] else "no")
            for row in targets
        ]
        table = pd.DataFrame(rows, columns=["Measure", "Measured", "Target", "Met"])
        parts.append(_section("scores", "The fiducial model on test cubes, beside its targets.", table))
    for path, caption in zip(tables, captions):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        said = [key for key in LABELS if key in table and (table[key] == record.get(key)).all()]
        parts.append(_section(path.stem, caption, table.drop(columns=said)))
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{STYLE}</style>'
    with atomic(output) as draft:
        draft.write_text("\n".join([head, *parts, "</html>"]), "utf-8")


def _span(limits: list[float | None]) -> str:
    least, most = (f"{limit:.3g}" if limit is not None else None for limit in limits)
    return f"{least} or more" if most is None else most if least == most else f"{least} to {most}"


def _section(name: str, caption: str, table: pd.DataFrame) -> str:
    return f"<h2>{escape(name.title())}</h2><p>{escape(caption)}</p><div>{table.to_html(index=False, border=0)}</div>"
