"""Column densities on the sky, shell by shell."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LogNorm

from darkmap.fields.frames import angles, to_galactic
from darkmap.io.products import read_sky
from darkmap.io.store import Stored, read_arrays
from darkmap.local.maps.landmarks import group_positions
from darkmap.local.results.figures.labels import mark_groups
from darkmap.report.sky import draw_sky, label_shell, project
from darkmap.report.style import PAGE, SIGNED_COLOURS, figure

FASTEST = 600.0  # km/s, at the ends of the colour scale


def draw_columns(
    *, prediction: Path, columns: Path, beside: list[Path], titles: list[str], real: bool, outputs: list[Path]
) -> None:
    """Draw a model's shells with their galaxies, and the sky maps `beside` them under `titles`."""
    found = read_arrays(prediction)
    skies = [read_sky(path) for path in (columns, *beside)]
    shells = list(pairwise(skies[0]["edges"]))
    width = PAGE / max(len(skies), 2)
    with figure(outputs, width * len(skies), 0.5 * width * len(shells) + 0.9, found.provenance) as page:
        panels = page.subplots(len(shells), len(skies), squeeze=False)
        for stack, sky, title in zip(panels.T, skies, titles):
            stack[0].set_title(title)
            for axes in stack:
                axes.set_axis_off()
            for axes, column in zip(stack, sky["COLUMN"]):
                image = draw_sky(
                    axes, column.clip(1e-3), found["latitude"], cmap="gray_r", norm=LogNorm(0.1, 30)
                )
        for axes, (inner, outer) in zip(panels[:, 0], shells):
            label_shell(axes, inner, outer)
            dots = _draw_galaxies(axes, found, inner, outer, 0.9 * width)
            if real:
                near = {
                    name: at
                    for name, at in group_positions(found["h"]).items()
                    if inner <= np.linalg.norm(at) < outer
                }
                mark_groups(
                    axes,
                    {name: np.ravel(project(*angles(to_galactic(at)))) for name, at in near.items()},
                    width,
                )
        bar: dict[str, Any] = {
            "location": "bottom",
            "aspect": 30,
            "shrink": 0.85,
            "pad": 0.02,
            "extend": "both",
        }
        half = max(len(skies) // 2, 1)
        page.colorbar(dots, ax=panels[:, :half], label="Radial peculiar velocity [km/s]", **bar)
        page.colorbar(image, ax=panels[:, -half:], label=r"Column density $\Sigma\,/\,\Sigma_0$", **bar)


def _draw_galaxies(axes: Axes, found: Stored, inner: float, outer: float, size: float) -> PathCollection:
    distance = np.linalg.norm(found["position"], axis=1)
    inside = (distance >= inner) & (distance < outer)
    x, y = project(*angles(to_galactic(found["position"][inside]))) if inside.any() else (np.empty(0),) * 2
    speed = found["peculiar_velocity"][inside]
    return axes.scatter(
        x,
        y,
        size,
        speed,
        cmap=SIGNED_COLOURS,
        vmin=-FASTEST,
        vmax=FASTEST,
        edgecolors="black",
        linewidths=0.15,
    )
