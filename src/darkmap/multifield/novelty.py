"""Whether a map is like those that trained a model, judged by the network's own summary of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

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
        roots = _roots(training)
        scale = roots.std(axis=0) + 0.01 * roots.std(axis=0).mean() + 1e-12
        variances, axes = np.linalg.eigh(np.cov(roots / scale, rowvar=False))
        unranked = cls(
            roots.mean(axis=0), axes / np.sqrt(variances + SHRINKAGE) / scale[:, None], np.zeros(0)
        )
        return cls(unranked.centre, unranked.whitening, unranked.distance(validation))

    def distance(self, features: np.ndarray) -> np.ndarray:
        """Return the root mean square of the whitened features."""
        return np.sqrt(np.mean(np.square((_roots(features) - self.centre) @ self.whitening), axis=1))


def p_value(distance: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Return the chance that one more of the `usual` distances is at least so large."""
    return (1 + len(usual) - np.searchsorted(np.sort(usual), distance)) / (1 + len(usual))


def _roots(features: np.ndarray) -> np.ndarray:
    """Tame the tails that one rich cluster gives."""
    return np.sign(features) * np.sqrt(np.abs(features, dtype=float))
