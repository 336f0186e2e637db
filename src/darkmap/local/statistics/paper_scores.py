"""The paper's scores of predicted cubes, and their calibration by decile, accumulated as they stream."""

from collections import defaultdict
from typing import Any

import numpy as np

from darkmap.fields.logarithms import log10
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.local.statistics.accuracy import Accuracy
from darkmap.local.statistics.correlation import KS_RANGES, correlation_ks, correlations
from darkmap.threads import each

LOG_EDGES = np.linspace(-2.5, 3.5, 61)  # of the histograms in log10(density)
FINE_BINS, FINE_RANGE = 4000, (-4.0, 4.0)  # from which the deciles are assembled


class PaperScores:
    """The residuals and correlation functions use the whole cube, as in the paper. The deciles use its sphere."""

    def __init__(self, accuracy: Accuracy) -> None:
        self.accuracy, self.jackknife = accuracy, Jackknife()
        self.by_cube: dict[str, list[Any]] = defaultdict(list)
        self.joint = np.zeros((len(LOG_EDGES) - 1,) * 2)

    def add(self, region: int, truth: np.ndarray, log_density: np.ndarray, density: np.ndarray) -> None:
        """Score one cube, given the predicted mean of log10(density) and the predicted density."""
        accuracy = self.accuracy
        log_truth = accuracy.log(truth)
        residual = log_density - log_truth
        counts = np.bincount(
            (_bin(log_truth) * len(self.joint) + _bin(log_density)).ravel(), minlength=self.joint.size
        )
        joint = counts.reshape(self.joint.shape) / truth.size
        self.joint += joint
        true_xi, predicted_xi = each(lambda cube: correlations(cube, accuracy.voxel), (truth, density))
        values = {
            "cube_bias": residual.mean(),
            "cube_mse": np.mean(residual**2),
            "clipped": np.mean(truth < accuracy.floor),
            "true_histogram": joint.sum(axis=1),
            "predicted_histogram": joint.sum(axis=0),
            "true_xi": true_xi,
            "predicted_xi": predicted_xi,
        }
        for name, value in values.items():
            self.by_cube[name].append(value)
        predicted = density.take(accuracy.sphere)
        fine = _bin(log10(predicted), *FINE_RANGE, FINE_BINS)
        weights = (None, predicted, truth.take(accuracy.sphere))
        self.jackknife.add(region, by_prediction=[np.bincount(fine, weight, FINE_BINS) for weight in weights])

    def results(self) -> dict[str, Any]:
        """Return the scores, and the curves that figures draw."""
        cubes = {name: np.array(values, float) for name, values in self.by_cube.items()}
        separation = np.arange(cubes["true_xi"].shape[1]) * self.accuracy.voxel
        ks = correlation_ks(cubes["predicted_xi"], cubes["true_xi"])
        ranges = {f"{low}-{high}": ks[(separation >= low) & (separation < high)] for low, high in KS_RANGES}
        bias = cubes["cube_bias"].mean()
        scores = {
            "cube_residual": {"mean": bias, "std": np.sqrt(cubes["cube_mse"].mean() - bias**2)},
            "ks": {
                name: {"mean": part.mean(), "std": part.std()} for name, part in ranges.items() if len(part)
            },
            **self.jackknife.report(_deciles),
            "clipped_share": cubes["clipped"].mean(),
        }
        banded = ("true_histogram", "predicted_histogram", "true_xi", "predicted_xi")
        curves = {name: np.percentile(cubes[name], (16, 50, 84), axis=0) for name in banded}
        curves |= {
            "separation": separation,
            "log_edges": LOG_EDGES,
            "joint": self.joint / len(cubes["cube_bias"]),
        }
        return {"scores": scores, "curves": curves}


def _deciles(sums: Sums) -> dict[str, Any]:
    count, predicted, true = np.pad(sums["by_prediction"].cumsum(axis=1), ((0, 0), (1, 0)))
    limits = np.linspace(0, count[-1], 11)
    deciles = [np.diff(np.interp(limits, count, total)) / limits[1] for total in (predicted, true)]
    return {
        "predicted_over_true_mass": predicted[-1] / true[-1],
        "decile_predicted_density": deciles[0],
        "decile_true_over_predicted": deciles[1] / deciles[0],
    }


def _bin(
    values: np.ndarray, low: float = LOG_EDGES[0], high: float = LOG_EDGES[-1], bins: int = len(LOG_EDGES) - 1
) -> np.ndarray:
    return ((values - np.float32(low)) * np.float32(bins / (high - low))).astype(np.int32).clip(0, bins - 1)
