"""Every classifier's accuracy, and whether the first one's probabilities hold."""

from pathlib import Path

import numpy as np

from darkmap.io.store import read_document
from darkmap.lensing.figures.labels import noise_label
from darkmap.report.style import PAGE, figure

MARKERS = "os^Dv<"


def draw_comparison(*, metrics: Path, outputs: list[Path]) -> None:
    """Draw the accuracies with their standard errors, and the real against the stated probabilities."""
    document = read_document(metrics)
    (first, levels), count = next(iter(document["classifiers"].items())), len(document["classifiers"])
    with figure(outputs, PAGE, 3.2, document.provenance) as page:
        accuracy, reliability = page.subplots(1, 2, width_ratios=(3, 2))
        accuracy.axvline(1 / len(document["classes"]), color="0.7", linewidth=0.8)
        reliability.plot((0, 1), (0, 1), "-", color="0.7", linewidth=0.8)
        for index, (noise, own) in enumerate(levels.items()):
            style = {
                "marker": MARKERS[index % len(MARKERS)],
                "markersize": 3,
                "color": f"C{index}",
                "elinewidth": 0.7,
            }
            scores = [classifier[noise] for classifier in document["classifiers"].values()]
            mean, error = np.array([(one["accuracy"], one["accuracy_error"]) for one in scores], float).T
            places = np.arange(count) + 0.6 * ((index + 0.5) / len(levels) - 0.5)
            accuracy.errorbar(
                mean, places, xerr=error, linestyle="none", label=noise_label(float(noise)), **style
            )
            keys = ("stated_probability", "real_probability", "real_probability_error")
            reliability.errorbar(*np.array([own[key] for key in keys], float), **style)
        accuracy.set_yticks(range(count), list(document["classifiers"]))
        accuracy.set(xlabel="Accuracy on the test maps", ylim=(count - 0.5, -0.5))
        accuracy.legend(loc="lower right")
        reliability.set(
            xlabel="Stated probability", ylabel="Share that is true", xlim=(0, 1), ylim=(0, 1), title=first
        )
