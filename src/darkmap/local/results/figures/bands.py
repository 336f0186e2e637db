"""Scores with their errors, as curves and by zone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from darkmap.report.style import plain_log_ticks

MARKERS = "osD^vP"


def wavenumber_axis(axes: Axes) -> None:
    """Make the horizontal axis a logarithmic one of k."""
    axes.set(xscale="log", xlabel="$k$ [$h$/Mpc]")
    plain_log_ticks(axes.xaxis)


def with_error(scores: Mapping[str, Any], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return a score and its error, with NaN where either is undefined."""
    return np.array(scores[name], float), np.array(scores[f"{name}_error"], float)


def draw_with_error(
    axes: Axes, x: Any, scores: Mapping[str, Any], name: str, label: str | None = None
) -> Any:
    """Draw a curve with its band, and return its colour."""
    values, errors = with_error(scores, name)
    (line,) = axes.plot(x, values, label=label)
    axes.fill_between(x, values - errors, values + errors, color=line.get_color(), alpha=0.2, linewidth=0)
    return line.get_color()


def draw_by_zone(
    axes: Axes,
    zones: Sequence[str],
    scores: Mapping[str, Any],
    name: str,
    place: int,
    places: int,
    colour: Any,
) -> Any:
    """Draw the `place`-th of several series side by side in each zone."""
    x = np.arange(len(zones))
    axes.set_xticks(x, [zone.replace(" ", "\n", 1) for zone in zones], size=7)
    style: dict[str, Any] = {
        "fmt": MARKERS[place % len(MARKERS)],
        "markersize": 3,
        "linewidth": 0.7,
        "linestyle": "none",
    }
    return axes.errorbar(
        x + 0.6 * ((place + 0.5) / places - 0.5), *with_error(scores, name), color=colour, **style
    )
