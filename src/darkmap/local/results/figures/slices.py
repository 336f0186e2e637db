"""Supergalactic slices through the map, with galaxies, named groups and flow lines."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.image import AxesImage

from darkmap.fields.cubes import PLANES, slab, voxel_centres
from darkmap.io.products import read_cubes
from darkmap.io.store import Stored, read_arrays
from darkmap.local.maps.landmarks import REGIONS, group_positions
from darkmap.local.results.figures.labels import SIZE, mark_groups
from darkmap.report.style import DENSITY_COLOURS, OUTLINE, PAGE, figure

THICKNESS = 4.0  # Mpc/h
AXES = ("SGX", "SGY", "SGZ")
DENSITY_LABEL = r"Dark matter density $\rho\,/\,\bar\rho$"


def draw_density(axes: Axes, image: np.ndarray, side: float, plane: tuple[int, int]) -> AxesImage:
    """Draw a slab on labelled axes."""
    limits = (-side / 2, side / 2)
    axes.set(
        xlabel=f"{AXES[plane[0]]} [Mpc/$h$]", ylabel=f"{AXES[plane[1]]} [Mpc/$h$]", xlim=limits, ylim=limits
    )
    axes.locator_params(nbins=4)
    return axes.imshow(
        image.clip(1e-3),
        DENSITY_COLOURS,
        LogNorm(0.1, 50),
        extent=(*limits, *limits),
        origin="lower",
        interpolation="bicubic",
        interpolation_stage="rgba",
    )


def draw_slices(
    *, prediction: Path, density: Path, flow: Path, outputs: list[Path], truth: Path | None = None
) -> None:
    """Draw three planes. A mock has its truth below them; a real catalogue has the groups' names."""
    found, velocity = read_arrays(prediction), read_cubes(flow)
    expected = read_cubes(density, ["DENSITY"])["DENSITY"]
    side, galaxies = found["side"], found.values.get("placed", found["position"])
    with figure(outputs, PAGE, 4.5 if truth else 6.9, found.provenance) as page:
        panels = page.subplots(2, 3 if truth else 2)
        shown = panels[0] if truth else (panels[0, 0], panels[0, 1], panels[1, 0])
        for axes, plane in zip(shown, PLANES):
            image = draw_density(axes, slab(expected, side, plane, THICKNESS), side, plane)
            draw_flow(axes, velocity, side, plane, THICKNESS)
            near = galaxies[np.abs(galaxies[:, 3 - sum(plane)]) < THICKNESS / 2]
            axes.scatter(
                *near[:, plane].T,
                s=1.5 if truth else 3,
                c="#8fe8ff",
                edgecolors="black",
                linewidths=0.15,
                zorder=2,
            )
            axes.plot(0, 0, "x", color="white", markersize=5, markeredgewidth=1, path_effects=OUTLINE)
            axes.set_title(
                f"{'Reconstruction, ' * bool(truth)}|{AXES[3 - sum(plane)]}| < {THICKNESS / 2:g} Mpc/$h$"
            )
            if not truth:
                _name_places(axes, found["h"], side, plane)
        if truth:
            cube = read_cubes(truth)
            for axes, plane in zip(panels[1], PLANES):
                draw_density(axes, slab(cube["DENSITY"], cube["side"], plane, THICKNESS), cube["side"], plane)
                axes.set_title("Truth")
            page.colorbar(image, ax=panels, label=DENSITY_LABEL, aspect=35, pad=0.015, extend="both")
        else:
            _draw_key(panels[1, 1], image, len(galaxies))


def draw_flow(axes: Axes, velocity: Stored, side: float, plane: tuple[int, int], thickness: float) -> None:
    """Draw the lines of a slab's flow, less its mean."""
    across, up = (slab(velocity[f"V_{AXES[axis]}"], side, plane, thickness) for axis in plane)
    across, up, centres = across - across.mean(), up - up.mean(), voxel_centres(len(up), side)
    axes.streamplot(
        centres, centres, across, up, density=0.7, color=(1, 1, 1, 0.45), linewidth=0.4, arrowsize=0.5
    )


def _name_places(axes: Axes, h: float, side: float, plane: tuple[int, int]) -> None:
    def in_slab(position: np.ndarray) -> bool:
        # A group just outside the slab still shows in it.
        return bool(abs(position[3 - sum(plane)]) < 0.75 * THICKNESS and np.abs(position).max() < side / 2)

    groups = {
        name: at[list(plane)]
        for name, at in group_positions(h).items()
        if in_slab(at) and np.abs(at).max() > 1
    }
    mark_groups(axes, groups, 3.0)
    for name, at in REGIONS.items():
        if in_slab(np.array(at)) and 2 in plane:
            style = {"size": SIZE + 1, "style": "italic", "color": "white", "ha": "center", "va": "center"}
            upright = name == "Local Sheet" and plane[0] == 2
            axes.text(at[plane[0]], at[plane[1]], name, style, rotation=90 * upright, path_effects=OUTLINE)


def _draw_key(axes: Axes, image: AxesImage, galaxies: int) -> None:
    axes.set_axis_off()
    bar = axes.inset_axes((0.05, 0.8, 0.9, 0.05))
    axes.figure.colorbar(image, cax=bar, orientation="horizontal", label=DENSITY_LABEL, extend="both")
    axes.plot([], [], "kx", label="Milky Way")
    dot: dict[str, Any] = {
        "color": "#8fe8ff",
        "markeredgecolor": "black",
        "markeredgewidth": 0.3,
        "markersize": 3,
    }
    axes.plot([], [], "o", **dot, label=f"Galaxies in the slab, of {galaxies:,} in the cube")
    axes.plot([], [], "ko", markerfacecolor="none", markersize=4, label="Groups (Kourkchi & Tully 2017)")
    axes.plot([], [], "-", color="0.5", linewidth=0.6, label="Flow, less its mean in the slab")
    axes.legend(loc="center", bbox_to_anchor=(0.5, 0.4), fontsize=9)
