"""Predictions against the truth on test cubes."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from darkmap.io.store import read_document
from darkmap.report.style import PAGE, figure

CONTAINED = (0.997, 0.954, 0.683)


def draw_performance(*, scores: list[Path], titles: list[str], outputs: list[Path]) -> None:
    """Draw a row for each file: joint and one-point distributions, correlation function, calibration."""
    documents = [read_document(path) for path in scores]
    with figure(outputs, PAGE, 2.05 * len(documents), documents[0].provenance) as page:
        for row, document, title in zip(
            page.subfigures(len(documents), squeeze=False).flat, documents, titles
        ):
            row.suptitle(title, size=9)
            joint, histogram, correlation, calibration = row.subplots(1, 4)
            curves = {name: np.array(values, float) for name, values in document["curves"].items()}
            edges = curves["log_edges"]
            centres = (edges[1:] + edges[:-1]) / 2
            _draw_joint(joint, edges, centres, curves["joint"])
            for kind, label in {"true": "Truth", "predicted": "Prediction"}.items():
                _draw_band(histogram, centres, curves[f"{kind}_histogram"] / np.diff(edges), label)
                _draw_band(correlation, curves["separation"][1:], curves[f"{kind}_xi"][:, 1:], label)
            histogram.set(xlabel=r"$\log_{10}\,\rho/\bar\rho$", ylabel="Probability density", yscale="log")
            histogram.set(xlim=(-2, 3), ylim=(1e-4, 30))
            histogram.legend(loc="upper right", handlelength=1.5, borderaxespad=0.1)
            correlation.set(xlabel="$r$ [Mpc/$h$]", ylabel=r"$\xi(r)$", xscale="log", yscale="log")
            _draw_calibration(calibration, document["scores"])


def _draw_joint(axes: Axes, edges: np.ndarray, centres: np.ndarray, joint: np.ndarray) -> None:
    axes.pcolormesh(edges, edges, joint.T, norm=LogNorm(1e-7, 0.1), cmap="Blues", rasterized=True)
    ranked = np.sort(joint.ravel())[::-1]
    levels = np.unique(ranked[np.searchsorted(ranked.cumsum(), CONTAINED)])
    axes.contour(centres, centres, joint.T, levels, colors="black", linewidths=0.5)
    axes.axline((0, 0), slope=1, color="0.4", linewidth=0.5, linestyle=":")
    axes.set(xlabel=r"True $\log_{10}\,\rho/\bar\rho$", ylabel="Predicted", xlim=(-2, 3), ylim=(-2, 3))


def _draw_band(axes: Axes, x: np.ndarray, percentiles: np.ndarray, label: str) -> None:
    (line,) = axes.plot(x, percentiles[1], label=label)
    axes.fill_between(x, percentiles[0], percentiles[2], color=line.get_color(), alpha=0.2, linewidth=0)


def _draw_calibration(axes: Axes, scores: dict[str, Any]) -> None:
    axes.axhspan(0.8, 1.2, color="0.9")
    axes.plot(
        scores["decile_predicted_density"], scores["decile_true_over_predicted"], marker="o", markersize=2.5
    )
    axes.set(xscale="log", xlabel=r"Predicted $\rho/\bar\rho$, by decile", ylabel="True / predicted mean")
    axes.xaxis.set_minor_formatter("")
    axes.set_ylim(0, max(2, 1.1 * max(scores["decile_true_over_predicted"])))
