"""The outer level, in slices and on the sky."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm

from darkmap.fields.cubes import PLANES, slab
from darkmap.fields.frames import angles, to_galactic
from darkmap.io.products import read_cubes, read_sky
from darkmap.local.maps.landmarks import cluster_positions, group_positions
from darkmap.local.outer.selection import LATITUDE
from darkmap.local.results.figures.labels import mark_groups
from darkmap.local.results.figures.slices import AXES, DENSITY_LABEL, draw_density, draw_flow
from darkmap.report.sky import draw_sky, label_shell, project
from darkmap.report.style import DENSITY_COLOURS, OUTLINE, PAGE, figure

THICKNESS, NAMED_WITHIN = 20.0, 14.0  # Mpc/h


def draw_outer(*, maps: list[Path], slices: list[Path], sky: list[Path], h: float, real: bool) -> None:
    """Draw both figures from the `OUTER_FILES`. A real catalogue has the clusters' names."""
    cubes, flow, columns = read_cubes(maps[0]), read_cubes(maps[1]), read_sky(maps[2])
    places = cluster_positions(h) | {"Virgo": group_positions(h)["Virgo"]} if real else {}
    with figure(slices, PAGE, 6.6, cubes.provenance) as page:
        panels = page.subplots(2, 2)
        shown = [*(("DENSITY", plane) for plane in PLANES), ("SAMPLE", PLANES[0])]
        for axes, (layer, plane) in zip(panels.flat, shown):
            image = draw_density(
                axes, slab(cubes[layer], cubes["side"], plane, THICKNESS), cubes["side"], plane
            )
            image.set_norm(LogNorm(0.15, 12))
            depth = 3 - sum(plane)
            axes.set_title(
                f"{'One sample, ' * (layer == 'SAMPLE')}|{AXES[depth]}| < {THICKNESS / 2:g} Mpc/$h$"
            )
            axes.plot(0, 0, "x", color="white", markersize=4, markeredgewidth=1, path_effects=OUTLINE)
            if layer == "DENSITY":
                draw_flow(axes, flow, cubes["side"], plane, THICKNESS)
                mark_groups(
                    axes,
                    {name: at[list(plane)] for name, at in places.items() if abs(at[depth]) < NAMED_WITHIN},
                    3.0,
                )
        page.colorbar(image, ax=panels, label=DENSITY_LABEL, aspect=40, pad=0.015, extend="both")
    shells = list(pairwise(columns["edges"]))
    rows = -(-len(shells) // 2)
    with figure(sky, PAGE, 1.8 * rows + 0.7, cubes.provenance) as page:
        panels = page.subplots(rows, 2)
        for axes in panels.flat:
            axes.set_axis_off()
        for axes, column, (inner, outer) in zip(panels.flat, columns["COLUMN"], shells):
            image = draw_sky(axes, column, LATITUDE, cmap=DENSITY_COLOURS, norm=LogNorm(0.15, 12))
            label_shell(axes, inner, outer)
            near = {name: at for name, at in places.items() if inner <= np.linalg.norm(at) < outer}
            mark_groups(
                axes,
                {name: np.ravel(project(*angles(to_galactic(at)))) for name, at in near.items()},
                PAGE / 2,
            )
        label = r"Column density $\Sigma\,/\,\Sigma_0$"
        page.colorbar(image, ax=panels, label=label, location="bottom", aspect=40, shrink=0.6, extend="both")
