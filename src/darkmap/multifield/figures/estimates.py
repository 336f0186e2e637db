"""Figures 1, 2 and 4: estimates against the truth."""

import json
import math
from pathlib import Path

from darkmap.io.store import read_arrays, read_document
from darkmap.multifield.figures.labels import symbol
from darkmap.multifield.figures.panels import show_estimates, show_maps, summary
from darkmap.multifield.settings import COSMOLOGICAL
from darkmap.report.credit import joined
from darkmap.report.style import PAGE, figure


def draw_one_field(*, scores: Path, examples: Path, field: str, outputs: list[Path]) -> None:
    """Draw some maps, and the estimates of every parameter."""
    test, saved = read_document(scores), read_arrays(examples)
    names = list(test["scores"]["parameters"])
    rows = math.ceil(len(names) / 3)
    with figure(outputs, PAGE, 1.4 + 2 * rows, test.provenance) as page:
        top, bottom = page.subfigures(2, height_ratios=(1.4, 2 * rows), squeeze=False)[:, 0]
        panels = top.subplots(1, len(saved[field]), squeeze=False)[0]
        show_maps(panels, saved[field], field, saved["box"], shrink=0.75, pad=0.01)
        for axes, labels in zip(panels, json.loads(saved["labels"])):
            axes.set_title(
                ", ".join(f"{symbol(name)} {labels[name]:.2f}" for name in list(labels)[:2]), size=7
            )
        for place, name in enumerate(names, 1):
            axes = bottom.add_subplot(rows, 3, place)
            show_estimates(axes, test, name)
            axes.set_title(summary(test, name), size=8)


def draw_residuals(*, scores: list[Path], names: list[str], outputs: list[Path]) -> None:
    """Draw each model's errors in its first parameter."""
    tests = [read_document(path) for path in scores]
    columns = 2 if len(tests) <= 4 else 3
    rows = math.ceil(len(tests) / columns)
    with figure(outputs, PAGE, 1.9 * rows, joined(test.provenance for test in tests)) as page:
        for place, (name, test) in enumerate(zip(names, tests), 1):
            parameter = next(iter(test["scores"]["parameters"]))
            axes = page.add_subplot(rows, columns, place)
            show_estimates(axes, test, parameter, residual=True)
            axes.set_title(f"{name}\n{summary(test, parameter)}", size=8)


def draw_cross_suite(*, scores: list[Path], tests: list[tuple[str, str]], outputs: list[Path]) -> None:
    """Draw the cosmology that models infer on their own suite and on others, with a column for each test."""
    found = [read_document(path) for path in scores]
    with figure(outputs, PAGE, 4.2, joined(test.provenance for test in found)) as page:
        for panels, (model, suite), test in zip(page.subplots(2, len(found), squeeze=False).T, tests, found):
            flagged = test["scores"].get("flagged_percent")
            heading = f"{model} on {suite}\n" + (
                "no flag" if flagged is None else f"{flagged:.0f}% flagged (crosses)"
            )
            names = sorted(test["scores"]["parameters"], key=lambda name: name not in COSMOLOGICAL)
            for axes, name, above in zip(panels, names, (f"{heading}\n", "")):
                show_estimates(axes, test, name)
                axes.set_title(above + summary(test, name), size=7)
