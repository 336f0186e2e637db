"""Figures 5 and 6: what the maps look like."""

import math
from pathlib import Path

from darkmap.io.store import read_arrays
from darkmap.multifield.figures.panels import show_maps
from darkmap.multifield.settings import FIELDS
from darkmap.report.credit import joined
from darkmap.report.style import PAGE, figure


def draw_twins(*, examples: list[Path], field: str, outputs: list[Path]) -> None:
    """Draw the first slab of several suites."""
    saved = [read_arrays(path) for path in examples]
    with figure(
        outputs, PAGE, 6.4 / max(len(saved), 2) + 0.2, joined(one.provenance for one in saved)
    ) as page:
        panels = page.subplots(1, len(saved), squeeze=False)[0]
        show_maps(panels, [one[field][0] for one in saved], field, saved[0]["box"], shrink=0.9)
        for axes, path, one in zip(panels, examples, saved):
            axes.set(title=path.stem, xlabel=f"{one['box']:g} Mpc/$h$")


def draw_fields(*, examples: Path, outputs: list[Path]) -> None:
    """Draw one slab in every saved field."""
    saved = read_arrays(examples)
    fields = [field for field in FIELDS if field in saved.values]
    columns = 3 if len(fields) <= 9 else 4
    rows = math.ceil(len(fields) / columns)
    with figure(outputs, PAGE, 5.6 / columns * rows + 0.2, saved.provenance) as page:
        page.suptitle(f"One slab, {saved['box']:g} Mpc/$h$ wide", size=9)
        for place, field in enumerate(fields, 1):
            show_maps(
                [page.add_subplot(rows, columns, place)], saved[field][:1], field, saved["box"], shrink=0.85
            )
