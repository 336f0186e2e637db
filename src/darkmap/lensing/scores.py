"""How well probabilities name the true class, with errors from leaving out each group of lines of sight."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from darkmap.learn.jackknife import Jackknife, Sums

CONFIDENCES = 10  # bins of the stated probability


def classification_scores(tests: Iterable[tuple[np.ndarray, np.ndarray]]) -> dict[str, Any]:
    """Pool the repeats. Each gives its test lines' groups, and probabilities (lines, true class, named class)."""
    jackknife = Jackknife()
    for groups, probabilities in tests:
        truth = np.eye(probabilities.shape[1])
        for group, stated in zip(groups, probabilities):
            bins = np.minimum(stated * CONFIDENCES, CONFIDENCES - 1).astype(int).ravel()
            jackknife.add(
                int(group),
                lines=1,
                named=truth[stated.argmax(axis=1)],
                loss=-np.log(np.maximum(stated.diagonal(), 1e-12)).mean(),
                binned=[np.bincount(bins, part.ravel(), CONFIDENCES) for part in (stated**0, stated, truth)],
            )
    each = {
        group: [np.trace(sums["named"]), sums["named"].sum()]
        for group, sums in sorted(jackknife.sums.items())
    }
    return jackknife.report(_statistics) | {"right_and_all": each}


def _statistics(sums: Sums) -> dict[str, Any]:
    confusion, (count, stated, real) = sums["named"] / sums["lines"], sums["binned"]
    return {
        "accuracy": confusion.diagonal().mean(),
        "log_loss": sums["loss"] / sums["lines"],
        "calibration_gap": np.abs(stated - real).sum() / count.sum(),
        "confusion": confusion,
        "stated_probability": stated / count,
        "real_probability": real / count,
    }


def lead(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, float]:
    """Compare two classifiers on the same test groups: the gain in accuracy, and the ratio of their mistakes."""
    jackknife = Jackknife()
    for group, (right, count) in ours["right_and_all"].items():
        jackknife.add(
            int(group), wrong=[count - right, count - theirs["right_and_all"][group][0]], count=count
        )
    return jackknife.report(
        lambda sums: {
            "gain": (sums["wrong"][1] - sums["wrong"][0]) / sums["count"],
            "mistakes_ratio": sums["wrong"][0] / sums["wrong"][1],
        }
    )
