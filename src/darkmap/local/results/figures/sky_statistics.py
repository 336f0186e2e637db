"""The sky maps' mean, deviation and signal-to-noise over realizations of the distance errors."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.shells import outside_mask
from darkmap.io.products import read_sky
from darkmap.io.store import read_document
from darkmap.local.validation.systematics import shifts
from darkmap.report.sky import draw_sky, label_shell
from darkmap.report.style import DENSITY_COLOURS, PAGE, SCATTER_COLOURS, SIGNED_COLOURS, figure


def draw_sky_statistics(
    *, columns: Path, summary: Path, others: list[Path], titles: list[str], outputs: list[Path]
) -> None:
    """Draw a row for each shell, and a further column for the shift of each of the sky maps `others`."""
    sky, facts = read_sky(columns), read_document(summary)
    # Behind the plane nothing varies, and the ratios there would take over the colour scales.
    seen = outside_mask(sky["COARSE_SNR"], facts["latitude"])
    stacks: list[Any] = [
        ("LOG_MEAN", r"Mean of $\log_{10}\,\Sigma/\Sigma_0$", DENSITY_COLOURS, (-1, 1.5)),
        (
            "COARSE_LOG_STD",
            "Standard deviation [dex]",
            SCATTER_COLOURS,
            (0, np.percentile(sky["COARSE_LOG_STD"], 99)),
        ),
        (
            "COARSE_SNR",
            "Signal-to-noise ratio",
            "viridis",
            (0, np.nanpercentile(sky["COARSE_SNR"][:, seen], 95)),
        ),
    ]
    stacks = [(sky[name], *style) for name, *style in stacks]
    for path, title in zip(others, titles):
        shift = shifts(sky, read_sky(path))
        reach = max(np.nanpercentile(np.abs(shift[:, seen]), 95), 1)
        stacks.append((shift, rf"$\Delta_{{\rm sys}}$ of {title}", SIGNED_COLOURS, (-reach, reach)))
    shells = list(pairwise(sky["edges"]))
    with figure(outputs, PAGE, 0.5 * PAGE / len(stacks) * len(shells) + 0.9, sky.provenance) as page:
        page.suptitle(
            f"Stability under {facts['realizations']:,} realizations of the distance errors", size=9
        )
        panels = page.subplots(len(shells), len(stacks), squeeze=False)
        for stack, (maps, label, colours, (least, most)) in zip(panels.T, stacks):
            for axes in stack:
                axes.set_axis_off()
            for axes, values in zip(stack, maps):
                image = draw_sky(axes, values, facts["latitude"], cmap=colours, vmin=least, vmax=most)
            page.colorbar(
                image,
                ax=stack,
                label=label,
                location="bottom",
                shrink=0.85,
                pad=0.02,
                extend="both" if least else "max",
            )
        for axes, shell in zip(panels[:, 0], shells):
            label_shell(axes, *shell)
