"""Whether the errors hold, and whether the flag tells suites apart that simple statistics do not."""

from pathlib import Path

import numpy as np
from scipy.special import erf

from darkmap.io.store import read_document
from darkmap.multifield.figures.labels import symbol
from darkmap.report.credit import joined
from darkmap.report.style import PAGE, figure, plain_log_ticks


def draw_trust(*, scores: list[Path], suites: list[str], field: str, outputs: list[Path]) -> None:
    """Draw one model's coverage, and the statistics and distances of each suite's test maps."""
    tests = [read_document(path) for path in scores]
    with figure(outputs, PAGE, 2.5, joined(test.provenance for test in tests)) as page:
        coverage, moments, distances = page.subplots(1, 3)
        sigmas = np.linspace(0, 3.5, 100)
        coverage.plot((0, 100), (0, 100), "-", color="0.7")
        for suite, test, marker in zip(suites, tests, ".x+1234" * len(tests)):
            each = {name: np.array(values, float) for name, values in test["each"].items()}
            pulls = np.abs(each["mean"] - each["truth"]) / each["width"]
            for name, column in zip(list(test["scores"]["parameters"])[:2], pulls.T):
                covered = 100 * np.mean(column < sigmas[:, None], axis=1)
                coverage.plot(100 * erf(sigmas / 2**0.5), covered, label=f"{symbol(name)}, {suite}")
            moments.plot(
                each["log_mean"],
                each["log_variance"],
                marker,
                markersize=2,
                alpha=0.6,
                linestyle="none",
                label=suite,
            )
            if "distance" in each:
                distances.ecdf(
                    each["distance"], label=f"{suite}: {test['scores']['flagged_percent']:.0f}% flagged"
                )
        coverage.set(xlabel="Stated coverage, per cent", ylabel="Real coverage, per cent")
        moments.set(xlabel=f"Mean of log {field}", ylabel=f"Variance of log {field}")
        distances.set(xlabel="Distance from the training maps", ylabel="Share of maps below", xscale="log")
        distances.set(ylim=(0, 1.25), yticks=np.linspace(0, 1, 6))  # with room for the legend
        plain_log_ticks(distances.xaxis)
        distances.set_visible(bool(distances.lines))
        for axes in (coverage, moments, distances):
            if axes.lines:
                axes.legend(fontsize=6.5, markerscale=2)
