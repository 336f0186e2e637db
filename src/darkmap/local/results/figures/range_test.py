"""The loss against a rising learning rate."""

from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from darkmap.io.store import read_document
from darkmap.report.style import COLUMN, figure


def draw_range_test(*, scan: Path, outputs: list[Path]) -> None:
    """Draw each mini-batch's loss, their running median, and the rates that training uses."""
    found = read_document(scan)
    rates, losses, training = found["rates"], np.array(found["losses"]), found["training"]
    with figure(outputs, COLUMN, 2.7, found.provenance) as page:
        axes = page.subplots()
        axes.plot(rates, losses, ".", color="0.7", markersize=2, label="Mini-batches")
        trend = median_filter(losses, 1 + len(losses) // 20, mode="nearest")
        axes.plot(rates, trend, "k-", label="Running median")
        lowest = (
            training["lowest_rate"] if training["schedule"] == "triangular" else training["learning_rate"]
        )
        axes.axvspan(
            max(lowest, rates[0]),
            training["learning_rate"],
            color="#0072B2",
            alpha=0.25,
            label="Rate in training",
        )
        axes.set(xscale="log", yscale="log", xlabel=r"Learning rate $\alpha$", ylabel="Loss")
        axes.set_ylim(0.7 * losses.min(), 4 * trend[0])
        axes.legend(loc="upper left")
