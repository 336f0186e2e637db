"""Figures 1 and 7: one line of sight as the network sees it."""

from pathlib import Path
from typing import Literal

from darkmap.io.store import read_arrays
from darkmap.lensing.figures.labels import class_label
from darkmap.report.style import COLUMN, DENSITY_COLOURS, figure

LABELS = {"pdf": "Wavelet coefficient", "peaks": "Peak height"}


def draw_cube(*, example: Path, feature: Literal["pdf", "peaks"], outputs: list[Path]) -> None:
    """Draw the distribution at each scale, in a panel for each redshift."""
    stored = read_arrays(example)
    cube, (low, high) = stored[feature], stored[f"{feature}_range"]
    with figure(outputs, COLUMN, 0.9 + 0.65 * len(cube), stored.provenance) as page:
        panels = page.subplots(len(cube), sharex=True, squeeze=False)[:, 0]
        for axes, plane, redshift in zip(panels, cube, stored["redshifts"]):
            extent = (low, high, len(plane) + 0.5, 0.5)
            image = axes.imshow(plane, DENSITY_COLOURS, aspect="auto", extent=extent, vmin=0, vmax=cube.max())
            axes.set(yticks=range(1, len(plane) + 1, 2), ylabel="Scale")
            axes.text(
                0.98,
                0.9,
                f"$z_s = {redshift:g}$",
                color="white",
                ha="right",
                va="top",
                transform=axes.transAxes,
            )
        panels[0].set_title(class_label(stored["model"]).replace("\n", ", "))
        panels[-1].set_xlabel(f"{LABELS[feature]} over the scale's deviation")
        page.colorbar(image, ax=panels, label="Probability density", aspect=30)
