"""The sky maps' mean, deviation and signal-to-noise over realizations of the distance errors."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from darkmap.io.products import read_sky
from darkmap.io.store import read_document
from darkmap.report.sky import draw_sky, label_shell
from darkmap.report.style import DENSITY_COLOURS, PAGE, SCATTER_COLOURS, figure


def draw_sky_statistics(*, columns: Path, summary: Path, outputs: list[Path]) -> None:
    """Draw a row for each shell."""
    sky, facts = read_sky(columns), read_document(summary)
    stacks = [
        ("LOG_MEAN", r"Mean of $\log_{10}\,\Sigma/\Sigma_0$", DENSITY_COLOURS, (-1, 1.5)),
        (
            "COARSE_LOG_STD",
            "Standard deviation [dex]",
            SCATTER_COLOURS,
            (0, np.percentile(sky["COARSE_LOG_STD"], 99)),
        ),
        ("COARSE_SNR", "Signal-to-noise ratio", "viridis", (0, np.nanpercentile(sky["COARSE_SNR"], 98))),
    ]
    shells = list(pairwise(sky["edges"]))
    with figure(outputs, PAGE, 1.2 * len(shells) + 0.9, sky.provenance) as page:
        page.suptitle(
            f"Stability under {facts['realizations']:,} realizations of the distance errors", size=9
        )
        panels = page.subplots(len(shells), len(stacks), squeeze=False)
        for stack, (name, label, colours, (least, most)) in zip(panels.T, stacks):
            for axes, values in zip(stack, sky[name]):
                image = draw_sky(axes, values, facts["latitude"], cmap=colours, vmin=least, vmax=most)
            page.colorbar(
                image, ax=stack, label=label, location="bottom", shrink=0.85, pad=0.02, extend="max"
            )
        for axes, shell in zip(panels[:, 0], shells):
            label_shell(axes, *shell)
