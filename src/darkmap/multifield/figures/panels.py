"""What several figures draw: maps, and estimates against the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from darkmap.io.store import Stored
from darkmap.multifield.figures.labels import log_label, symbol
from darkmap.multifield.settings import MAPS_PER_SIMULATION
from darkmap.report.style import DENSITY_COLOURS, SCATTER_COLOURS

SHOWN = 40  # maps, as in the paper


def show_maps(panels: Sequence[Any], maps: Sequence[np.ndarray], field: str, box: float, **bar: Any) -> None:
    """Draw maps of one field on one colour scale."""
    values = np.concatenate([one.ravel() for one in maps])
    low, high = np.percentile(values[values != 0] if values.any() else values, (0.5, 99.95))
    for axes, one in zip(panels, maps):
        image = axes.imshow(
            one.T, DENSITY_COLOURS, vmin=low, vmax=high, origin="lower", extent=(0, box, 0, box)
        )
        axes.set(xticks=[], yticks=[])
    panels[0].figure.colorbar(image, ax=list(panels), **bar).set_label(log_label(field), size=7.5)


def show_estimates(axes: Any, test: Stored, parameter: str, *, residual: bool = False) -> None:
    """Draw some maps' estimates, coloured by the true first parameter. Crosses are flagged maps."""
    column, each = list(test["scores"]["parameters"]).index(parameter), test["each"]
    # One map of each simulation comes first, each along another slab.
    simulation, slab = np.divmod(np.arange(len(each["rows"])), MAPS_PER_SIMULATION)
    shown = np.argsort((slab - simulation) % MAPS_PER_SIMULATION, kind="stable")[:SHOWN]
    truth, mean, width = (np.array(each[key], float)[shown, column] for key in ("truth", "mean", "width"))
    flagged = np.array(each.get("flagged", [False] * len(slab)))[shown]
    values, colours = mean - residual * truth, np.array(each["truth"])[shown, 0]
    axes.axline((truth[0], 0 if residual else truth[0]), slope=not residual, color="0.6", linewidth=0.7)
    axes.errorbar(truth, values, width, fmt="none", ecolor="0.35", linewidth=0.5)
    style = {
        "cmap": SCATTER_COLOURS,
        "vmin": colours.min(),
        "vmax": colours.max(),
        "edgecolor": "k",
        "linewidth": 0.3,
    }
    axes.scatter(truth[~flagged], values[~flagged], 11, colours[~flagged], zorder=3, **style)
    axes.scatter(truth[flagged], values[flagged], 14, "#D55E00", marker="x", linewidth=0.9, zorder=3)
    axes.set(xlabel=f"True {symbol(parameter)}", ylabel="Estimate $-$ truth" if residual else "Estimate")


def summary(test: Stored, parameter: str) -> str:
    """Return the real error, the predicted one and the coverage, over all test maps."""
    score = test["scores"]["parameters"][parameter]
    return f"error {score['rms']:.2g}, width {score['rms_width']:.2g}, covers {score['coverage_68']:.0f}%"
