"""How good estimates are, with errors from leaving out whole simulations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.multifield.map_sets import Suites
from darkmap.multifield.posterior import Posteriors
from darkmap.multifield.settings import COSMOLOGICAL, MAPS_PER_SIMULATION
from darkmap.seeds import stream

ONE_SIGMA = 0.6827
SAMPLES = 100  # of each test posterior
CREDIBILITIES = np.linspace(0, 1, 21)


def scored_parameters(inferred: Sequence[str], maps: Suites, *, own: bool) -> tuple[list[str], list[int]]:
    """Return the parameters that a suite can test, and their places. Another suite tests only the cosmology."""
    names = [name for name in inferred if name in maps.labels and (own or name in COSMOLOGICAL)]
    if not names:
        raise InputError(
            f"{maps.parts[0].source.labels} shares neither Omega_m nor sigma_8 with the training suite. "
            "Name its columns so."
        )
    return names, list(map(inferred.index, names))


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


def tarp_credibility(samples: np.ndarray, truth: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Return the share of samples that are nearer to a reference point than the truth (Lemos et al. 2023)."""
    distances = [np.linalg.norm(points - references, axis=-1) for points in (samples, truth)]
    return np.mean(distances[0] < distances[1], axis=0)


def joint_scores(rows: np.ndarray, truth: np.ndarray, posteriors: Posteriors) -> dict[str, Any]:
    """Return how often the regions of highest density hold the truth, and the TARP curve at `CREDIBILITIES`.

    The coverage is also given for the fifth of the posteriors that are narrowest.
    """
    rng = stream(0, "joint coverage")
    samples = posteriors.samples(SAMPLES, rng)
    densities = posteriors.log_density(samples)

    def even(share: np.ndarray) -> np.ndarray:
        """A rank among few samples is uniform only once it is spread over its step."""
        return (SAMPLES * share + rng.random(len(share))) / (SAMPLES + 1)

    level = even(np.mean(densities > posteriors.log_density(truth), axis=0))
    tarp = even(tarp_credibility(samples, truth, rng.random(truth.shape)))
    covered = {"coverage_68": 100 * (level < ONE_SIGMA), "coverage_95": 100 * (level < 0.95)}
    narrow = densities.mean(axis=0) >= np.quantile(densities.mean(axis=0), 0.8)
    return averages(rows, **covered, tarp=100 * (tarp[:, None] < CREDIBILITIES)) | {
        "narrowest": averages(rows[narrow], **{name: values[narrow] for name, values in covered.items()})
    }
