"""Figures 4 to 6 and 8 to 10: a confusion matrix for each noise level."""

from pathlib import Path

import numpy as np

from darkmap.io.store import read_document
from darkmap.lensing.figures.labels import class_label, noise_label
from darkmap.lensing.published import published
from darkmap.report.style import PAGE, figure


def draw_confusion(*, scores: list[Path], name: str, title: str, outputs: list[Path]) -> None:
    """Draw the share of each model's maps that gets each name, with its standard error."""
    tests = [read_document(path) for path in scores]
    labels = [class_label(model) for model in tests[0]["classes"]]
    size, cited = min(28 / len(labels), 8), False
    with figure(outputs, PAGE, 3.0, tests[0].provenance) as page:
        for axes, test in zip(page.subplots(1, len(tests), sharey=True, squeeze=False)[0], tests):
            matrix, errors = (
                np.array(test["scores"][key], float) for key in ("confusion", "confusion_error")
            )
            theirs = published(name, test["noise"], test["classes"])["diagonal"]
            axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
            for (row, column), share in np.ndenumerate(matrix):
                text = f"{share:.2f}\n\N{PLUS-MINUS SIGN}{errors[row, column]:.2f}"
                if row == column and theirs[row] is not None:
                    text, cited = f"{text}\n[{theirs[row]:.2f}]", True
                colour = "white" if share > 0.6 else "black"
                axes.text(column, row, text, size=size, color=colour, ha="center", va="center")
            axes.set_xticks(range(len(labels)), labels, size=size)
            axes.set_yticks(range(len(labels)), labels, size=size)
            accuracy = f"{test['scores']['accuracy']:.0%} right"
            axes.set(xlabel="Named as", title=f"{noise_label(test['noise'])}: {accuracy}")
        page.axes[0].set_ylabel("True model")
        page.suptitle(title + ". In brackets, Peel et al. (2019) on DUSTGRAIN" * cited, size=9)
