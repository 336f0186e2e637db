"""Scores of predicted cubes against the truth, accumulated as they stream."""

from collections import defaultdict
from typing import Any

import numpy as np

from darkmap.fields.cubes import smooth, voxel_radii
from darkmap.local.correlation import KS_RANGES, correlation_ks, correlations

SMOOTHING = 2.0  # Mpc/h, the standard deviation of a Gaussian
# log10(density), that field smoothed, and log10 of the smoothed density.
FIELDS = ("voxel", "smoothed_log", "log_smoothed")
LOG_EDGES = np.linspace(-2.5, 3.5, 61)  # of the histograms in log10(density)
FINE_BINS, FINE_RANGE = 4000, (-4.0, 4.0)  # from which the deciles are assembled


class Scorer:
    """Scores use the sphere inscribed in the cube, but for the paper's, which use the whole cube.

    Densities are over the cosmic mean. No cube is ever divided by its own.
    """

    def __init__(self, cells: int, side: float, floor: float) -> None:
        self.voxel, self.floor = side / cells, floor
        self.sphere = np.flatnonzero(voxel_radii(cells, side) < side / 2)
        self.by_cube: dict[str, list[Any]] = defaultdict(list)
        self.joint = np.zeros((len(LOG_EDGES) - 1,) * 2)
        self.by_prediction = np.zeros((3, FINE_BINS))

    def log(self, density: np.ndarray) -> np.ndarray:
        """Return log10 of a density, raised to the floor."""
        return np.log10(np.maximum(density, np.float32(self.floor)))

    def fields(self, density: np.ndarray, log_density: np.ndarray) -> list[np.ndarray]:
        """Return the fields named in `FIELDS`."""
        sigma = SMOOTHING / self.voxel
        return [log_density, smooth(log_density, sigma), self.log(smooth(density, sigma))]

    def add_errors(self, truth: np.ndarray, fields: list[np.ndarray]) -> None:
        """Score one cube's prediction of each of `FIELDS`."""
        residuals = [
            (ours - true).take(self.sphere) for ours, true in zip(fields, self.fields(truth, self.log(truth)))
        ]
        self.by_cube["bias"].append(residuals[0].mean())
        for name, residual in zip(FIELDS, residuals):
            self.by_cube[name].append(np.mean(residual**2))

    def errors(self) -> dict[str, Any]:
        """Return the bias of log10(density), and the rms error of each of `FIELDS`."""
        rms = {f"rms_{name}": np.sqrt(np.mean(self.by_cube[name], dtype=float)) for name in FIELDS}
        return {"cubes": len(self.by_cube["bias"]), "bias": np.mean(self.by_cube["bias"], dtype=float), **rms}

    def add(self, truth: np.ndarray, log_density: np.ndarray, density: np.ndarray) -> None:
        """Score one cube in every way, given the predicted mean of log10(density) and the predicted density."""
        self.add_errors(truth, self.fields(density, log_density))
        log_truth = self.log(truth)
        residual = log_density - log_truth
        counts = np.bincount(
            (_bin(log_truth) * len(self.joint) + _bin(log_density)).ravel(), minlength=self.joint.size
        )
        joint = counts.reshape(self.joint.shape) / truth.size
        self.joint += joint
        values = {
            "cube_bias": residual.mean(),
            "cube_mse": np.mean(residual**2),
            "clipped": np.mean(truth < self.floor),
            "true_histogram": joint.sum(axis=1),
            "predicted_histogram": joint.sum(axis=0),
            "true_xi": correlations(truth, self.voxel),
            "predicted_xi": correlations(density, self.voxel),
        }
        for name, value in values.items():
            self.by_cube[name].append(value)
        predicted = density.take(self.sphere)
        fine = _bin(np.log10(predicted), *FINE_RANGE, FINE_BINS)
        for total, weights in zip(self.by_prediction, (None, predicted, truth.take(self.sphere))):
            total += np.bincount(fine, weights, FINE_BINS)

    def results(self) -> dict[str, Any]:
        """Return the scores, and the curves that figures draw."""
        cubes = {name: np.array(values, float) for name, values in self.by_cube.items()}
        separation = np.arange(cubes["true_xi"].shape[1]) * self.voxel
        ks = correlation_ks(cubes["predicted_xi"], cubes["true_xi"])
        ranges = {f"{low}-{high}": ks[(separation >= low) & (separation < high)] for low, high in KS_RANGES}
        count, predicted, true = np.pad(self.by_prediction.cumsum(axis=1), ((0, 0), (1, 0)))
        limits = np.linspace(0, count[-1], 11)
        deciles = [np.diff(np.interp(limits, count, total)) / limits[1] for total in (predicted, true)]
        bias = cubes["cube_bias"].mean()
        scores = {
            **self.errors(),
            "cube_residual": {"mean": bias, "std": np.sqrt(cubes["cube_mse"].mean() - bias**2)},
            "ks": {
                name: {"mean": part.mean(), "std": part.std()} for name, part in ranges.items() if len(part)
            },
            "predicted_over_true_mass": predicted[-1] / true[-1],
            "decile_predicted_density": deciles[0],
            "decile_true_over_predicted": deciles[1] / deciles[0],
            "clipped_share": cubes["clipped"].mean(),
        }
        banded = ("true_histogram", "predicted_histogram", "true_xi", "predicted_xi")
        curves = {name: np.percentile(cubes[name], (16, 50, 84), axis=0) for name in banded}
        curves |= {"separation": separation, "log_edges": LOG_EDGES, "joint": self.joint / len(cubes["bias"])}
        return {"scores": scores, "curves": curves}


def _bin(
    values: np.ndarray, low: float = LOG_EDGES[0], high: float = LOG_EDGES[-1], bins: int = len(LOG_EDGES) - 1
) -> np.ndarray:
    return ((values - np.float32(low)) * np.float32(bins / (high - low))).astype(np.int32).clip(0, bins - 1)
