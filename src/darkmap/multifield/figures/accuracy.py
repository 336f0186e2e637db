"""Figure 3: each model's accuracy, beside its real error and the baselines."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.store import read_document
from darkmap.multifield.figures.labels import symbol
from darkmap.report.style import PAGE, figure, plain_log_ticks

MOST_PARAMETERS = 6
STYLES: dict[str, dict[str, Any]] = {
    "Predicted width": {"marker": "o", "color": "#0072B2", "markerfacecolor": "none"},
    "Real error": {"marker": "o", "color": "k", "markersize": 3},
    "Error from $P(k)$": {"marker": "s", "color": "#D55E00", "markersize": 3.5},
    "Error from both spectra": {"marker": "D", "color": "#E69F00", "markersize": 3},
    "Error from the mean": {"marker": "^", "color": "#009E73", "markersize": 3.5},
    "Published width, IllustrisTNG": {"marker": "*", "color": "#CC79A7"},
}


def draw_accuracy(*, metrics: Path, outputs: list[Path]) -> None:
    """Draw a panel for each parameter, in per cent of its value."""
    document = read_document(metrics)
    models = document["models"]
    own = {name: next(iter(model["tests"].values()))["parameters"] for name, model in models.items()}
    parameters = list(dict.fromkeys(parameter for scores in own.values() for parameter in scores))[
        :MOST_PARAMETERS
    ]
    rows = math.ceil(len(parameters) / 2)
    with figure(outputs, PAGE, 2 * rows + 0.3, document.provenance) as page:
        for place, parameter in enumerate(parameters, 1):
            axes = page.add_subplot(rows, 2, place, ylabel=f"{symbol(parameter)}, per cent", yscale="log")
            values = np.full((len(STYLES), len(models)), np.nan)
            for column, (name, model) in enumerate(models.items()):
                if score := own[name].get(parameter):
                    baselines = (
                        model["baselines"][kind][parameter]["real_accuracy"]
                        for kind in ("power_spectrum", "both_spectra", "mean")
                    )
                    published = model["published_accuracy"].get(parameter)
                    values[:, column] = (score["accuracy"], score["real_accuracy"], *baselines, published)
            for index, (row, (label, style)) in enumerate(zip(values, STYLES.items())):
                axes.plot(
                    np.arange(len(row)) + 0.07 * (index - 2.5), row, linestyle="none", label=label, **style
                )
            axes.set_xticks(range(len(models)), list(models), rotation=90 * (len(models) > 5))
            plain_log_ticks(axes.yaxis)
            axes.grid(axis="y", linewidth=0.3)
        page.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
