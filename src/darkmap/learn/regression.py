"""Kernel ridge regression on a few summaries, for baselines that no network could fault as weak."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

CENTRES = 500
WHITENINGS = (0.0, 0.5, 1.0)  # small differences between correlated summaries may hold the signal
LENGTHS = (0.5, 1.0, 2.0, 4.0)  # in the typical distance between samples
PENALTIES = np.geomspace(1e-10, 1e-1, 10)


def kernel_regression(
    features: Sequence[np.ndarray], training: np.ndarray, validation: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return predictions for the validation and the test samples.

    `features` are those of the three splits, and the other arrays the targets of the first two. For each target,
    the whitening, the kernel's length and the penalty are those that do best on the validation samples.
    """
    standard = [(part - features[0].mean(axis=0)) / (features[0].std(axis=0) + 1e-12) for part in features]
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(standard[0], rowvar=False)))
    centres, mean = rng.permutation(len(training))[:CENTRES], training.mean(axis=0)
    best, least = [np.zeros((len(part), len(mean))) for part in features[1:]], np.full(len(mean), np.inf)
    for whitening in WHITENINGS:
        points = [part @ axes / (np.abs(variances) + 1e-6) ** (whitening / 2) for part in standard]
        squares = [cdist(part, points[0][centres], "sqeuclidean") for part in points]
        for length in LENGTHS:
            kernels = [np.exp(-part / (2 * length**2 * squares[0].mean() + 1e-12)) for part in squares]
            design, *others = (kernel - kernels[0].mean(axis=0) for kernel in kernels)
            strengths, modes = np.linalg.eigh(design.T @ design / len(design))
            projected = modes.T @ (design.T @ (training - mean)) / len(design)
            for penalty in PENALTIES:
                weights = modes @ (projected / (np.abs(strengths) + penalty)[:, None])
                predictions = [mean + other @ weights for other in others]
                error = np.mean((predictions[0] - validation) ** 2, axis=0)
                best = [np.where(error < least, new, old) for new, old in zip(predictions, best)]
                least = np.minimum(error, least)
    return best
