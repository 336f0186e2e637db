"""An offset and a slope, which give a network that was trained on other mocks its best chance."""

from functools import cached_property
from typing import Any

import numpy as np

from darkmap.local.statistics.accuracy import FIELDS


class Rescaling:
    """Predicts each of `FIELDS` by a straight line in whichever of the predicted fields fits it best."""

    def __init__(self, voxels: np.ndarray) -> None:
        self.voxels = voxels
        self.products = np.zeros((2 * len(FIELDS) + 1,) * 2)

    def learn(self, true: np.ndarray, predicted: np.ndarray) -> None:
        """Add a validation cube."""
        rows = np.concatenate([true, predicted]).reshape(2 * len(FIELDS), -1).take(self.voxels, axis=1)
        rows = np.vstack([rows, np.ones(len(self.voxels))])
        self.products += rows @ rows.T

    @cached_property
    def fits(self) -> dict[str, dict[str, Any]]:
        """For each true field, the predicted `field` that is used, its `slope` and the `offset`."""
        moments, count = self.products / self.products[-1, -1], len(FIELDS)
        mean = moments[-1, :-1]
        covariance = moments[:-1, :-1] - np.outer(mean, mean)
        cross = covariance[:count, count:]
        slopes = cross / (covariance.diagonal()[count:] + 1e-12)
        return {
            name: {
                "field": FIELDS[best],
                "slope": slopes[row, best],
                "offset": mean[row] - slopes[row, best] * mean[count + best],
            }
            for row, (name, best) in enumerate(zip(FIELDS, (slopes * cross).argmax(axis=1)))
        }

    def __call__(self, predicted: np.ndarray) -> np.ndarray:
        """Return the rescaled fields."""
        lines = (
            fit["offset"] + fit["slope"] * predicted[FIELDS.index(fit["field"])] for fit in self.fits.values()
        )
        return np.array(list(lines), np.float32)
