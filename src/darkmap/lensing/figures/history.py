"""Figures 2 and 3: the course of the trainings."""

from pathlib import Path
from typing import Literal

import numpy as np

from darkmap.io.store import read_document
from darkmap.lensing.figures.labels import noise_label
from darkmap.report.style import COLUMN, figure

LABELS = {"training_loss": "Cross-entropy in training", "test_accuracy": "Accuracy on the test maps"}


def draw_history(
    *, scores: list[Path], curve: Literal["training_loss", "test_accuracy"], outputs: list[Path]
) -> None:
    """Draw the mean over the repeats, within a band of their deviation."""
    tests = [read_document(path) for path in scores]
    with figure(outputs, COLUMN, 2.5, tests[0].provenance) as page:
        axes = page.add_subplot(xlabel=f"Epoch (mean of {tests[0]['repeats']} repeats)", ylabel=LABELS[curve])
        for test in tests:
            mean, deviation = np.array(test["history"][curve], float)
            epochs = np.arange(1, len(mean) + 1)
            (line,) = axes.plot(epochs, mean, label=noise_label(test["noise"]))
            axes.fill_between(
                epochs, mean - deviation, mean + deviation, color=line.get_color(), alpha=0.2, lw=0
            )
        page.legend(loc="outside upper center", ncols=3, columnspacing=1)
