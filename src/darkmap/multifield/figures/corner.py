"""Corner plots of posteriors, and the test of their joint coverage."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document
from darkmap.multifield.figures.labels import symbol
from darkmap.multifield.settings import MAPS_PER_SIMULATION
from darkmap.report.credit import joined
from darkmap.report.style import COLUMN, PAGE, figure

MOST_PARAMETERS, BINS = 6, 40
REGIONS = (0.95, 0.6827)
COLOURS = ("#0072B2", "#D55E00")


def draw_corner(
    outputs: Sequence[Path], names: Sequence[str], chains: Mapping[str, np.ndarray], provenance: Provenance
) -> None:
    """Draw each labelled chain's marginals, and its 68% and 95% regions for each pair of parameters."""
    side = float(np.clip(1.2 * len(names), COLUMN, PAGE))
    with figure(outputs, side, side, provenance) as page:
        _corner(page, names, chains)


def draw_posterior(*, scores: list[Path], suites: list[str], outputs: list[Path]) -> None:
    """Draw the posterior of the first test simulation, and the TARP curve of each suite."""
    tests = [read_document(path) for path in scores]
    with figure(outputs, PAGE, 4.6, joined(test.provenance for test in tests)) as page:
        if not (example := tests[0].values.get("example")):
            page.text(0.5, 0.5, "This model has no joint posterior.", ha="center")
            return
        left, right = page.subfigures(1, 2, width_ratios=(2, 1), squeeze=False)[0]
        chains = {
            "One map": example["one"],
            f"All {MAPS_PER_SIMULATION} maps of the box": example["combined"],
        }
        names, truth = list(tests[0]["scores"]["parameters"]), tests[0]["each"]["truth"][0]
        _corner(left, names, {label: np.array(chain) for label, chain in chains.items()}, truth)
        for axes, label, combined in zip(right.subplots(2), chains, (False, True)):
            axes.plot((0, 100), (0, 100), "-", color="0.7")
            for suite, test in zip(suites, tests):
                curve = (test["scores"]["combined"] if combined else test["scores"])["joint"]["all"]["tarp"]
                axes.plot(np.linspace(0, 100, len(curve)), curve, label=suite)
            axes.set(
                title=f"TARP: {label.lower()}", xlabel="Credibility, per cent", ylabel="Coverage, per cent"
            )
            axes.legend()


def _corner(
    page: Any, names: Sequence[str], chains: Mapping[str, np.ndarray], truth: Sequence[float] = ()
) -> None:
    count = min(len(names), MOST_PARAMETERS)
    panels = page.subplots(count, count, sharex="col", squeeze=False)
    for row, column in np.ndindex(count, count):
        axes = panels[row, column]
        axes.set_visible(column <= row)
        if column > row:
            continue
        for (label, chain), colour in zip(chains.items(), COLOURS):
            if row == column:
                (x,), density = _density(chain[:, [row]])
                axes.plot(x, density / density.max(), "-", color=colour, label=None if row else label)
                continue
            (x, y), density = _density(chain[:, [column, row]])
            falling = np.sort(density, axis=None)[::-1]
            for level in falling[np.searchsorted(falling.cumsum(), np.multiply(REGIONS, falling.sum()))]:
                axes.contourf(x, y, density.T, (level, np.inf), colors=colour, alpha=0.35)
        if truth:
            axes.axvline(truth[column], color="k", linewidth=0.5)
        if truth and row > column:
            axes.axhline(truth[row], color="k", linewidth=0.5)
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=6.5)
        if row > column > 0:
            axes.sharey(panels[row, 0])
        axes.set(xlabel=symbol(names[column]), ylabel=symbol(names[row]) if row else "")
        axes.label_outer()
        if row == column:
            axes.set(yticks=[], ylim=(0, 1.05))
    if any(chains):
        page.legend(loc="upper right" if len(chains) > 1 else "outside upper center")


def _density(samples: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the bins' centres and a histogram, smoothed by less than the narrowest direction's width."""
    counts, edges = np.histogramdd(samples, BINS)
    in_bins = samples / [edge[1] - edge[0] for edge in edges]
    narrowest = np.sqrt(np.linalg.eigvalsh(np.atleast_2d(np.cov(in_bins.T)))[0])
    return [(edge[1:] + edge[:-1]) / 2 for edge in edges], gaussian_filter(counts, narrowest / 4)
