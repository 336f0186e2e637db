"""A linear classifier whose penalty and probabilities are set on groups that each trial fit did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from darkmap.lensing.splits import folds

FOLDS = 6
PENALTIES = np.geomspace(1e-8, 1, 17)  # in the summed variance of the features
CAUTION = 0.01  # the penalty on the calibration, which keeps it finite where the classes separate


@dataclass(frozen=True)
class Linear:
    """The logits are `features @ weights + bias`."""

    weights: np.ndarray
    bias: np.ndarray
    validation_loss: float = np.nan

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Self:
        """Find the directions by ridge regression, and turn its predictions of held-out groups into logits."""
        mean, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
        scale = np.divide(1, spread, np.zeros_like(spread), where=spread > 1e-6 * np.abs(mean) + 1e-12)
        standard, targets = (features - mean) * scale, np.eye(labels.max() + 1)[labels]
        targets -= targets.mean(axis=0)
        # With more features than samples, the samples' own axes hold all that a fit can use.
        wide = standard.shape[1] > len(standard)
        axes = np.linalg.qr(standard.T)[0] if wide else np.eye(standard.shape[1])
        points, unseen = standard @ axes, np.empty((len(PENALTIES), *targets.shape))
        for held in folds(groups, FOLDS):
            centre = points[~held].mean(axis=0)
            unseen[:, held] = (points[held] - centre) @ _ridges(points[~held] - centre, targets[~held])
        calibrations = [_calibration(scores, labels) for scores in unseen]
        best = np.argmin([loss for loss, _ in calibrations])
        loss, mixing = calibrations[best]
        weights = scale[:, None] * (axes @ _ridges(points, targets)[best] @ mixing[:-1])
        return cls(weights, mixing[-1] - mean @ weights, loss)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Return the logits."""
        return features @ self.weights + self.bias


def flattened(features: Sequence[np.ndarray]) -> np.ndarray:
    """Join features of shape (samples, planes, scales, numbers) into one vector for each sample."""
    return np.hstack([part.reshape(len(part), -1) for part in features])


def select_linear(
    features: Sequence[np.ndarray], labels: np.ndarray, groups: np.ndarray
) -> tuple[Linear, int, list[int]]:
    """Return the classifier with the least validation loss, how many scales it keeps, and which features.

    The coarsest scales are dropped as the first feature prefers. Each further feature then stays if it helps.
    """
    vectors = flattened(features)
    owners = flattened([np.full(part[:1].shape, index) for index, part in enumerate(features)])[0]
    scales = flattened([np.indices(part[:1].shape)[2] for part in features])[0]

    def tried(count: int, kept: list[int]) -> tuple[Linear, int, list[int]]:
        used, weights = (scales < count) & np.isin(owners, kept), np.zeros((len(scales), labels.max() + 1))
        linear = Linear.fit(vectors[:, used], labels, groups)
        weights[used] = linear.weights
        return replace(linear, weights=weights), count, kept

    def loss(trial: tuple[Linear, int, list[int]]) -> float:
        return trial[0].validation_loss

    best = min((tried(count, [0]) for count in range(scales.max() + 1, 0, -1)), key=loss)
    for index in range(1, len(features)):
        best = min(best, tried(best[1], [*best[2], index]), key=loss)
    return best


def _ridges(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the weights for each penalty."""
    strengths, modes = np.linalg.eigh(points.T @ points)
    damped = np.abs(strengths) + PENALTIES[:, None] * strengths.sum() + 1e-30
    return modes @ (modes.T @ (points.T @ targets) / damped[..., None])


def _calibration(scores: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the loss of a logistic regression on a few scores, and its weights with the bias last."""
    variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    whitening = axes / np.sqrt(np.abs(variances) + 1e-6 * variances.max() + 1e-30)
    design, truth = np.c_[scores @ whitening, np.ones(len(scores))], np.eye(scores.shape[1])[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(design @ flat.reshape(design.shape[1], -1), axis=1)
        slope = (design.T @ (np.exp(logs) - truth)).ravel()
        return CAUTION / 2 * flat @ flat - np.sum(truth * logs), slope + CAUTION * flat

    found = minimize(loss, np.zeros(design.shape[1] * truth.shape[1]), jac=True, method="L-BFGS-B")
    mixing = found.x.reshape(design.shape[1], -1)
    return found.fun / len(labels), np.vstack([whitening @ mixing[:-1], mixing[-1]])
