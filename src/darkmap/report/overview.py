"""The first page of an analysis in the report: what made it, and its tables."""

import csv
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from string import Formatter

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document
from darkmap.report.credit import LABELS, credit

Row = Mapping[str, str]

STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; margin: 1rem auto; padding: 0 1rem; max-width: 70rem }
p, li { max-width: 50rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem }
div { overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .25rem .45rem; border-bottom: 1px solid #ccc; vertical-align: top }
th { vertical-align: bottom; border-color: #555 }
ol, .note { font-size: 13px; color: #555 }
@media (max-width: 44rem) { /* Each row becomes a card, so that no column lies off the screen. */
  thead, td:empty { display: none }
  table, tbody { display: block }
  tr { display: flex; flex-wrap: wrap; gap: .3rem 1rem; padding: .5rem 0; border-bottom: 1px solid #ccc }
  td { padding: 0; border: 0; overflow-wrap: anywhere }
  td:first-child { flex-basis: 100%; font-weight: 600 }
  td:not(:first-child)::before { content: attr(data-heading); display: block; font-size: 12px; color: #555 }
}
"""
TITLES = {"table1": "Table 1", "table2": "Table 2", "table3": "Table 3", "outer": "The outer level"}
MASS_UNIT, MASS = 1e12, "[10¹² M☉/h]"
KS_RANGES = ("0-1", "1-3", "3-10")


def _spread(key: str) -> str:
    return f"{{{key}_mean:.3f}} ± {{{key}_std:.3f}}"


# How to show a table that has some key: each heading, with the format of its cells. The format `mass` is in MASS_UNIT.
# A cell has a line for each part between semicolons whose values the row has. Other tables keep all their columns.
LAYOUTS = {
    "residual_mean": {
        "Model": "{model};(published: {published_model})",
        "Mocks": "{mocks}",
        "Cubes": "{cubes}",
        "Residual [dex]": f"{_spread('residual')};({_spread('published_residual')})",
        **{
            f"KS, {span.replace('-', ' to ')} Mpc/h": f"{_spread(f'ks_{span}')};({_spread(f'published_ks_{span}')})"
            for span in KS_RANGES
        },
        "Error per voxel [dex]": "{rms_voxel:.3f}",
        "Error, smoothed [dex]": "{rms_smoothed_log:.3f}",
    },
    "signed_mean": {
        "Model": "{model}",
        "Shell [Mpc/h]": "{inner} to {outer}",
        "Mean shift": "{mean:.2f}",
        "Published": "{published_mean:.2f}",
        "Median": "{median:.2f}",
        "68% of pixels": "{lower:.2f} to {upper:.2f}",
        "Signed mean": "{signed_mean:+.2f}",
        "Mean in the mask": "{masked_mean:.2f}",
        "Signed, in the mask": "{masked_signed_mean:+.2f}",
    },
    "mass": {
        "Group": "{group}",
        "Distance [Mpc/h]": "{distance:.1f}",
        "Radius [Mpc/h]": "{radius}",
        f"Expected {MASS}": "{mass:mass}",
        f"Median {MASS}": "{mass_median:mass}",
        f"68% interval {MASS}": "{mass_lower_68:mass} to {mass_upper_68:mass}",
        f"95% interval {MASS}": "{mass_lower_95:mass} to {mass_upper_95:mass}",
        f"Truth {MASS}": "{true_mass:mass}",
        "Measured coverage [%]": "{coverage_68} and {coverage_95}",
    },
    "test_suite": {
        "Model": "{model}",
        "Test suite": "{test_suite}",
        "Parameter": "{parameter}",
        "Accuracy [%]": "{accuracy:.3g}",
        "Published [%]": "{published_accuracy:.3g}",
        "Error": "{rms:.3g}",
        "Error of the mean": "{rms_mean_baseline:.3g}",
        "Error of P(k)": "{rms_power_spectrum_baseline:.3g}",
        "Error of both spectra": "{rms_both_spectra_baseline:.3g}",
        "68% coverage [%]": "{coverage_68:.3g}",
        "Flagged [%]": "{flagged_percent:.3g}",
    },
    "classifier": {
        "Classifier": "{classifier}",
        "Noise": "{noise}",
        "Accuracy": "{accuracy:.3f};± {accuracy_error:.3f}",
        "Published": "{published_accuracy:.3f}",
        "Log loss": "{log_loss:.3f}",
        "Gain": "{gain:+.3f};± {gain_error:.3f}",
    },
}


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
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{STYLE}</style><h1>{escape(title)}</h1>",
        *(f"<p><b>{label}:</b> {escape(text)}</p>" for label, text in origin.items()),
    ]
    if targets := validation.get("targets"):
        columns = {
            "Measure": [row["measure"] for row in targets],
            "Measured": [_span(row["range"]) for row in targets],
            "Target": [_span(row["allowed"]) for row in targets],
            "Met": ["yes" if row["met"] else "no" for row in targets],
        }
        parts.append(_section("Scores", "The fiducial model on test cubes, beside its targets.", columns))
    parts += [_table_section(path, caption, record) for path, caption in zip(tables, captions)]
    with atomic(output) as draft:
        draft.write_text("\n".join([*parts, "</html>"]), "utf-8")


def _span(limits: list[float | None]) -> str:
    least, most = (f"{limit:.3g}" if limit is not None else None for limit in limits)
    return f"{least} or more" if most is None else most if least == most else f"{least} to {most}"


def _table_section(path: Path, caption: str, record: Provenance) -> str:
    """Lay out a CSV file. Catalogues and simulations other than the page's go in notes below it."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(reader := csv.DictReader(file))
        keys = [key for key in reader.fieldnames or () if key not in LABELS]
    if layout := next((layout for key, layout in LAYOUTS.items() if key in keys), None):
        columns = {heading: [_cell(form, row) for row in rows] for heading, form in layout.items()}
    else:
        columns = {(key[0].upper() + key[1:]).replace("_", " "): [row[key] for row in rows] for key in keys}
    origins = [credit({key: text for key, text in row.items() if text != record.get(key)}) for row in rows]
    distinct = list(dict.fromkeys(filter(None, origins)))
    if len(set(origins)) > 1:
        columns["Note"] = [str(distinct.index(origin) + 1) if origin else "" for origin in origins]
        notes = f"<ol>{''.join(f'<li>{escape(origin)}</li>' for origin in distinct)}</ol>"
    else:
        notes = "".join(f'<p class="note">{escape(origin)}</p>' for origin in distinct)
    if layout:
        notes += f'<p class="note">All columns are in tables/{escape(path.name)}.</p>'
    return _section(TITLES.get(path.stem, path.stem.title()), caption, columns) + notes


def _cell(form: str, row: Row) -> str:
    lines = []
    for line in form.split(";"):
        pieces = list(Formatter().parse(line))
        if all(row.get(key) for _, key, _, _ in pieces if key):
            text = "".join(text + (_value(row[key], spec) if key else "") for text, key, spec, _ in pieces)
            lines.append(text.replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}"))
    return "\n".join(lines)


def _value(text: str, spec: str | None) -> str:
    if spec == "mass":
        return f"{float(f'{float(text) / MASS_UNIT:.3g}'):g}"
    return format(float(text), spec) if spec else text


def _section(title: str, caption: str, columns: Mapping[str, Sequence[str]]) -> str:
    shown = {escape(heading): cells for heading, cells in columns.items() if any(cells)}
    head = "".join(f"<th>{heading}</th>" for heading in shown)
    rows = (
        "".join(
            f'<td data-heading="{heading}">{escape(cell).replace("\n", "<br>")}</td>'
            for heading, cell in zip(shown, cells)
        )
        for cells in zip(*shown.values())
    )
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f"<h2>{escape(title)}</h2><p>{escape(caption)}</p><div>{table}</div>"
