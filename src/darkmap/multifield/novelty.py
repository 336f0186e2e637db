"""Whether a map is like those that trained a model, judged by the network's summaries of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from darkmap.multifield.summaries import Summaries

SHRINKAGE = 1e-4  # of each feature's variance, so that no direction is trusted without limit


@dataclass(frozen=True)
class Novelty:
    """The Mahalanobis distance from the training maps, ranked among those of the validation maps."""

    centre: np.ndarray
    whitening: np.ndarray
    usual: np.ndarray
    """The distance of each validation map."""

    @classmethod
    def fit(cls, training: np.ndarray, validation: np.ndarray) -> Self:
        """Take the features of both splits, with the shape (maps, features)."""
        scale = training.std(axis=0) + 0.01 * training.std(axis=0).mean() + 1e-12
        variances, axes = np.linalg.eigh(np.cov(training / scale, rowvar=False))
        unranked = cls(
            training.mean(axis=0), axes / np.sqrt(variances + SHRINKAGE) / scale[:, None], np.zeros(0)
        )
        return cls(unranked.centre, unranked.whitening, unranked.distance(validation))

    def distance(self, features: np.ndarray) -> np.ndarray:
        """Return the root mean square of the whitened features."""
        return np.sqrt(np.mean(np.square((features - self.centre) @ self.whitening), axis=1))


def p_value(distance: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Return the chance that one more of the `usual` distances is at least so large."""
    return (1 + len(usual) - np.searchsorted(np.sort(usual), distance)) / (1 + len(usual))


def watched(features: np.ndarray, summaries: Summaries) -> np.ndarray:
    """Return what the flag sees of a network's features, which are the learned ones and then the fixed `summaries`.

    Roots tame the tails that one rich cluster gives the former. The shape statistics are left out, since their
    own tails would hide a change in the spectra.
    """
    widths = {kind: table.shape[1] for kind, table in summaries.items() if kind != "format_1"}
    learned, fixed = np.hsplit(features, [features.shape[1] - sum(widths.values())])
    kept = np.repeat([kind != "shapes" for kind in widths], list(widths.values())).astype(bool)
    return np.hstack([np.sign(learned) * np.sqrt(np.abs(learned)), fixed[:, kept]])
