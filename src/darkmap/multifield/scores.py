"""How good estimates are, with errors from leaving out whole simulations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.multifield.settings import MAPS_PER_SIMULATION

ONE_SIGMA = 0.6827


def averages(rows: np.ndarray, **values: np.ndarray) -> dict[str, Any]:
    """Return the mean over maps of each array, or its root for a name that starts with rms, and NAME_error."""
    jackknife, simulations = Jackknife(), rows // MAPS_PER_SIMULATION
    for simulation in np.unique(simulations):
        own = simulations == simulation
        jackknife.add(
            simulation, maps=own.sum(), **{name: value[own].sum(axis=0) for name, value in values.items()}
        )

    def means(sums: Sums) -> dict[str, Any]:
        return {
            name: (sums[name] / sums["maps"]) ** (0.5 if name.startswith("rms") else 1) for name in values
        }

    return jackknife.report(means)


def parameter_scores(
    rows: np.ndarray, names: Sequence[str], truth: np.ndarray, mean: np.ndarray, width: np.ndarray
) -> dict[str, dict[str, float]]:
    """Return each parameter's scores. `accuracy` is the paper's: the predicted width over the estimate, in per cent."""
    error = mean - truth
    with np.errstate(divide="ignore", invalid="ignore"):
        found = averages(
            rows,
            rms=error**2,
            rms_width=width**2,
            bias=error,
            accuracy=100 * np.abs(width / mean),
            # Scaled to equal the accuracy where the errors are normal and the widths right.
            real_accuracy=100 * np.sqrt(np.pi / 2) * np.abs(error / mean),
            coverage_68=100 * (np.abs(error) < width),
            coverage_95=100 * (np.abs(error) < 1.96 * width),
        )
    return {name: {key: values[column] for key, values in found.items()} for column, name in enumerate(names)}
