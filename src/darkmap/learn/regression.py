"""Ridge regressions on summaries, each tuned for each target on validation samples."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls

CENTRES = 500
MOST_AXES = 600  # more than the spectra of all fields have
WHITENINGS = (0.0, 0.5, 1.0)  # small differences between correlated summaries may hold the signal
LENGTHS = (0.5, 1.0, 2.0, 4.0)  # in the typical distance between samples
PENALTIES = np.geomspace(1e-10, 1e-1, 10)
LINEAR_PENALTIES = np.geomspace(1e-7, 1e2, 19)

Samples = tuple[np.ndarray, np.ndarray]  # summaries and targets, with a row for each sample


@dataclass(frozen=True)
class Ridge:
    """A linear regression."""

    weights: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(cls, training: Samples, validation: Samples) -> Self:
        """Standardise the summaries, and choose each target's penalty."""
        mean, scale = _standard(training[0])
        design, checks = ((part[0] - mean) / scale for part in (training, validation))
        weights = _tuned(design, checks, training[1], validation[1], LINEAR_PENALTIES)[0] / scale[:, None]
        return cls(weights, training[1].mean(axis=0) - mean @ weights)

    def __call__(self, summaries: np.ndarray) -> np.ndarray:
        """Return a row of estimates for each row of summaries."""
        return summaries @ self.weights + self.offset


@dataclass(frozen=True)
class KernelRidge:
    """A regression on Gaussian kernels around some of the training samples."""

    mean: np.ndarray
    axes: np.ndarray
    """The summaries' principal axes."""
    centres: np.ndarray
    """Along those."""
    stretches: np.ndarray
    """For each target, the factor on each axis."""
    weights: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(cls, training: Samples, validation: Samples, rng: np.random.Generator) -> Self:
        """Choose each target's whitening, kernel length and penalty."""
        (known, targets), (mean, scale) = training, _standard(training[0])
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov((known - mean) / scale, rowvar=False)))
        variances, axes = variances[-MOST_AXES:], axes[:, -MOST_AXES:] / scale[:, None]
        centres = rng.permutation(len(known))[:CENTRES]
        principal, trials = [(part - mean) @ axes for part in (known, validation[0])], []
        for whitening in WHITENINGS:
            stretch = (np.abs(variances) + 1e-6) ** (-whitening / 2)
            points = [part * stretch for part in principal]
            squares = [_squares(part, points[0][centres]) for part in points]
            for length in LENGTHS:
                reach = 2 * length**2 * squares[0].mean() + 1e-12
                kernels = [np.exp(-part / reach) for part in squares]
                usual = kernels[0].mean(axis=0)
                design, checks = (kernel - usual for kernel in kernels)
                weights, errors = _tuned(design, checks, targets, validation[1], PENALTIES)
                stretches = np.tile(stretch / np.sqrt(reach), (len(errors), 1))
                trials.append((errors, stretches, weights.T, targets.mean(axis=0) - usual @ weights))
        errors, *parts = map(np.array, zip(*trials))
        best = errors.argmin(axis=0), np.arange(errors.shape[1])
        return cls(mean, axes, principal[0][centres], *(part[best] for part in parts))

    def __call__(self, summaries: np.ndarray) -> np.ndarray:
        """Return a row of estimates for each row of summaries."""
        points = (summaries - self.mean) @ self.axes
        return self.offset + np.transpose(
            [
                np.exp(-_squares(points * stretch, self.centres * stretch)) @ weights
                for stretch, weights in zip(self.stretches, self.weights)
            ]
        )


def stacking_weights(estimates: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the best weighted mean of estimates of shape (members, samples, targets), as (members, targets).

    No weight is negative, so on these samples it is at least as good as each member.
    """
    columns = []
    for errors in (estimates - targets).T:
        # With the sum of the weights as one more equation, the solution is proportional to the constrained one.
        design = np.vstack([errors / (np.linalg.norm(errors, axis=0).min() + 1e-12), np.ones(len(estimates))])
        weights = nnls(design, np.r_[np.zeros(len(errors)), 1])[0]
        columns.append(weights / weights.sum())
    return np.transpose(columns)


def _squares(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the squared distances by a matrix product, which is far faster than cdist for many axes."""
    return np.sum(points**2, axis=1)[:, None] + np.sum(centres**2, axis=1) - 2 * points @ centres.T


def _standard(summaries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the scale. A summary that differs only by rounding counts for nothing."""
    mean, deviation = summaries.mean(axis=0, dtype=float), summaries.std(axis=0, dtype=float)
    return mean, np.where(deviation > 1e-6 * np.abs(mean) + 1e-12, deviation, 1e30)


def _tuned(
    design: np.ndarray, checks: np.ndarray, targets: np.ndarray, wanted: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of a centred design with each target's best penalty, and their squared errors."""
    mean, (strengths, modes) = targets.mean(axis=0), np.linalg.eigh(design.T @ design / len(design))
    projected = modes.T @ (design.T @ (targets - mean)) / len(design)
    weights = modes @ (projected / (np.abs(strengths) + penalties[:, None])[..., None])
    errors = np.mean((mean + checks @ weights - wanted) ** 2, axis=1)
    return weights[errors.argmin(axis=0), :, np.arange(len(mean))].T, errors.min(axis=0)
