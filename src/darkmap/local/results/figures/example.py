"""One test cube: what the network sees, the truth, and each model's prediction."""

from pathlib import Path

import numpy as np

from darkmap.fields.cubes import PLANES
from darkmap.io.store import read_arrays
from darkmap.local.results.figures.slices import DENSITY_LABEL, draw_density
from darkmap.report.style import PAGE, SIGNED_COLOURS, figure


def draw_example(*, examples: list[Path], titles: list[str], outputs: list[Path]) -> None:
    """Draw a row for each of three planes."""
    cubes = [read_arrays(path) for path in examples]
    first = cubes[0]
    densities = {"Truth": first["truth"], **{title: cube["density"] for title, cube in zip(titles, cubes)}}
    columns = 2 + len(densities)
    extent = np.tile([-1, 1], 2) * first["side"] / 2
    with figure(outputs, PAGE, 3.3 * PAGE / (columns + 0.4) + 1.3, first.provenance) as page:
        page.suptitle(f"Slabs {first['thickness']:g} Mpc/$h$ thick through a test cube", size=9)
        panels = page.subplots(len(PLANES), columns, sharex="row", sharey="row")
        for row, plane in enumerate(PLANES):
            for axes, slabs in zip(panels[row, 2:], densities.values()):
                density = draw_density(axes, slabs[row], first["side"], plane)
            pixels = {"extent": extent, "origin": "lower", "interpolation": "nearest"}
            counts = panels[row, 0].imshow(first["counts"][row], "gray_r", vmin=0, vmax=3, **pixels)
            velocity = panels[row, 1].imshow(
                first["velocity"][row], SIGNED_COLOURS, vmin=-600, vmax=600, **pixels
            )
            panels[row, 1].set_facecolor("0.75")
            labels = {"xlabel": axes.get_xlabel(), "ylabel": axes.get_ylabel()}
            for axes in panels[row]:
                axes.set(xlabel=labels["xlabel"], ylabel="")
            panels[row, 0].set(**labels)
        for axes, title in zip(panels[0], ("Galaxies", "Peculiar velocity", *densities)):
            axes.set_title(title)
        bars = (
            (counts, panels[:, 0], "Number"),
            (velocity, panels[:, 1], "km/s"),
            (density, panels[:, 2:], DENSITY_LABEL),
        )
        for image, stack, label in bars:
            page.colorbar(
                image, ax=stack, label=label, location="bottom", pad=0.01, aspect=4 * stack.size, shrink=0.9
            )
