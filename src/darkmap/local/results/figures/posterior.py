"""The map beside one posterior sample, and the width of its intervals."""

from pathlib import Path

import numpy as np

from darkmap.fields.cubes import PLANES, slab
from darkmap.io.products import read_cubes
from darkmap.io.store import read_document
from darkmap.local.results.figures.slices import DENSITY_LABEL, THICKNESS, draw_density
from darkmap.local.statistics.intervals import describe_coverage
from darkmap.report.style import PAGE, SCATTER_COLOURS, figure


def draw_posterior(*, density: Path, summary: Path, outputs: list[Path], truth: Path | None = None) -> None:
    """Draw the supergalactic plane. A mock has its truth too."""
    cubes, plane = read_cubes(density), PLANES[0]
    side = cubes["side"]
    shown = {"Expected density": cubes["DENSITY"], "One posterior sample": cubes["SAMPLE"]}
    if truth:
        shown["Truth"] = read_cubes(truth)["DENSITY"]
    with figure(outputs, PAGE, 2.95 if truth else 3.55, cubes.provenance) as page:
        *panels, last = page.subplots(1, len(shown) + 1, sharex=True, sharey=True)
        for axes, (title, cube) in zip(panels, shown.items()):
            image = draw_density(axes, slab(cube, side, plane, THICKNESS), side, plane)
            axes.set_title(title)
            axes.label_outer()
        page.colorbar(
            image, ax=panels, label=DENSITY_LABEL, location="bottom", aspect=20 * len(panels), extend="both"
        )
        width = slab(cubes["UPPER_68"] - cubes["LOWER_68"], side, plane, THICKNESS)
        relative = width / 2 / slab(cubes["DENSITY"], side, plane, THICKNESS)
        spread = last.imshow(
            relative,
            SCATTER_COLOURS,
            extent=image.get_extent(),
            origin="lower",
            vmax=np.percentile(relative, 99),
        )
        last.set(title="A voxel's error", xlabel=panels[0].get_xlabel())
        page.colorbar(spread, ax=last, label="Half the 68% interval / density", location="bottom")
        page.suptitle(describe_coverage(read_document(summary)["coverage"], "voxels"), size=7.5)
