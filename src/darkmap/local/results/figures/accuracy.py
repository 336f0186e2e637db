"""The fiducial model against its baselines, on the same test cubes."""

from pathlib import Path

import numpy as np

from darkmap.io.store import read_document
from darkmap.local.results.figures.bands import draw_by_zone, draw_with_error, wavenumber_axis
from darkmap.report.style import PAGE, figure


def draw_accuracy(*, scores: list[Path], titles: list[str], nulls: Path, outputs: list[Path]) -> None:
    """Draw r(k) and the transfer function of the log density, and the error by zone."""
    documents = [read_document(path) for path in scores]
    with figure(outputs, PAGE, 5.2, documents[0].provenance) as page:
        panels = page.subplot_mosaic("rt;zz")
        for place, (document, title) in enumerate(zip(documents, titles)):
            found = document["scores"].get("rescaled", document["scores"])
            label = title + ", rescaled" * ("rescaled" in document["scores"])
            colour = draw_with_error(panels["r"], found["k"], document["scores"], "correlation")
            draw_with_error(panels["t"], found["k"], found, "transfer", label)
            draw_by_zone(
                panels["z"], found["zones"], found, "mse_log_smoothed_by_zone", place, len(titles), colour
            )
        shuffled = read_document(nulls)["shuffled sky"]
        panels["r"].plot(
            shuffled["k"], np.array(shuffled["correlation"], float), "-", color="0.6", label="shuffled sky"
        )
        panels["r"].axhline(0.5, color="0.8", linewidth=0.5, zorder=0)
        for name in "rt":
            wavenumber_axis(panels[name])
        panels["r"].set(ylabel="$r(k)$ of the log density", ylim=(-0.1, 1))
        panels["t"].set(ylabel=r"$(P_{\rm map}\,/\,P_{\rm true})^{1/2}$", ylim=(0, 1.2))
        panels["z"].set(ylabel=r"MSE of $\log_{10}\rho$, smoothed by 2 Mpc/$h$", ylim=(0, None))
        for name in "rt":
            panels[name].legend(loc="upper right")
