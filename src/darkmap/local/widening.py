"""Two corrections to a generator's densities, whose faults differ from one training to the next."""

import numpy as np

from darkmap.fields.cubes import smooth

WIDENING_SCALE, CENTRING_SCALE = 1.0, 2.0  # Mpc/h


class Correction:
    """Widens the scatter of samples on the scale of groups, and moves their average halfway to the mean map.

    That map and the average estimate the same thing, and err in opposite ways in rich clusters.
    """

    def __init__(self, first: np.ndarray, mean: np.ndarray, voxel: float, widening: float) -> None:
        """The `first` samples set what all share, and are kept as corrected."""
        self.sigma, self.widening = WIDENING_SCALE / voxel, widening
        logs = [self._log_smoothed(density) for density in first]
        self.usual = np.mean(logs, axis=0)
        self.first = [self._widened(density, log) for density, log in zip(first, logs)]
        averages = np.stack([mean, first.mean(axis=0), np.mean(self.first, axis=0)])
        wanted, drawn, widened = smooth(averages, CENTRING_SCALE / voxel)
        self.factor = np.sqrt(wanted * drawn) / widened
        for density in self.first:
            density *= self.factor

    def __call__(self, density: np.ndarray) -> np.ndarray:
        """Return a further sample, corrected."""
        return self.factor * self._widened(density, self._log_smoothed(density))

    def _log_smoothed(self, density: np.ndarray) -> np.ndarray:
        return np.log(smooth(density, self.sigma))

    def _widened(self, density: np.ndarray, log: np.ndarray) -> np.ndarray:
        return density * np.exp(np.float32(self.widening) * (log - self.usual))
