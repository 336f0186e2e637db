"""Variance inflation and centring of the samples, whose faults differ from one training to the next."""

import numpy as np

from darkmap.fields.cubes import smooth
from darkmap.local.network.format_1.card import Lognormal


class Inflation:
    """Inflates the scatter of samples on the scale of groups, and moves their average halfway to the mean map.

    That map and the average estimate the same thing, and err in opposite ways in rich clusters.
    """

    def __init__(self, first: np.ndarray, mean: np.ndarray, voxel: float, sampling: Lognormal) -> None:
        """The `first` samples set what all share, and are kept as corrected."""
        self.sigma, self.inflation = sampling.inflation_scale / voxel, sampling.inflation
        logs = [self._log_smoothed(density) for density in first]
        self.usual = np.mean(logs, axis=0)
        self.first = [self._inflated(density, log) for density, log in zip(first, logs)]
        averages = np.stack([mean, first.mean(axis=0), np.mean(self.first, axis=0)])
        wanted, drawn, inflated = smooth(averages, sampling.centring_scale / voxel)
        self.factor = np.sqrt(wanted * drawn) / inflated
        for density in self.first:
            density *= self.factor

    def __call__(self, density: np.ndarray) -> np.ndarray:
        """Return a further sample, corrected."""
        return self.factor * self._inflated(density, self._log_smoothed(density))

    def _log_smoothed(self, density: np.ndarray) -> np.ndarray:
        return np.log(smooth(density, self.sigma))

    def _inflated(self, density: np.ndarray, log: np.ndarray) -> np.ndarray:
        return density * np.exp(np.float32(self.inflation) * (log - self.usual))
