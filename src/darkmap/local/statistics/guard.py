"""Whether a catalogue is like the mocks that trained a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.gravity import HUBBLE
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.statistics.zones import SHELLS
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import ObservedGalaxies

MOCKS = 200
QUARTILES_TO_DEVIATION = 1 / 1.349


@dataclass(frozen=True)
class Check:
    """A statistic's description, and how far beyond the most extreme mock a catalogue may lie."""

    label: str
    """With the edges of the shells as {0}, {1} and so on."""
    factor: float
    slack: float


ZONES = {"total": f"within {{{SHELLS}:g}} Mpc/h"}
ZONES |= {f"shell_{shell + 1}": f"at {{{shell}:g}}-{{{shell + 1}:g}} Mpc/h" for shell in range(SHELLS)}
# By the name under which a model's card holds the mocks' range.
CHECKS = {
    f"{kind}_{zone}": Check(f"galaxies with {what}, {where}", 1.5, 10.0)
    for kind, what in {"distances": "a distance", "redshifts": "only a redshift"}.items()
    for zone, where in ZONES.items()
} | {
    "modulus_error": Check("mean error of the modulus, mag", 1.25, 0.02),
    "velocity_scatter": Check("scatter of the peculiar velocities, km/s", 1.25, 30.0),
    "hubble_ratio": Check("median velocity over that of the Hubble flow", 1.1, 0.1),
}


def statistics(observed: ObservedGalaxies, estimator: DistanceEstimator) -> dict[str, float]:
    """Return what a network would notice of a catalogue's selection, errors and velocities. NaN is undefined."""
    seen, edges, found = estimator.suited(observed).usable(observed), _edges(estimator.side), dict[str, Any]()
    for kind, rows in {"distances": seen.measured, "redshifts": ~seen.measured}.items():
        counts = np.histogram(seen.distance[rows], edges)[0]
        found |= {f"{kind}_{zone}": count for zone, count in zip(ZONES, (counts.sum(), *counts))}
    known = seen[seen.measured & (seen.distance < edges[-1])]
    measures = {"modulus_error": lambda: known.error.mean()}
    if estimator.velocities:
        measures |= {
            "velocity_scatter": lambda: (
                np.ptp(np.percentile(known.peculiar_velocity, (25, 75))) * QUARTILES_TO_DEVIATION
            ),
            "hubble_ratio": lambda: np.median(known.velocity / known.distance) / HUBBLE,
        }
    found |= {name: measure() if len(known) else np.nan for name, measure in measures.items()}
    return {name: float(value) for name, value in found.items()}


def mock_ranges(mocks: Mocks, estimator: DistanceEstimator) -> dict[str, list[float]]:
    """Return the least and the greatest of each statistic over the first `MOCKS` observers, within their range."""
    values: dict[str, list[float]] = {}
    for index in range(min(len(mocks), MOCKS)):
        survey = mocks.survey and mocks.survey.drawn(mocks.rng(index, "survey"), keep_parent=True)
        for name, value in statistics(mocks.following(survey).fixed(index), estimator).items():
            if np.isfinite(value):
                values.setdefault(name, []).append(value)
    return {name: [min(column), max(column)] for name, column in values.items()}


def mismatches(
    found: Mapping[str, float], ranges: Mapping[str, Sequence[float]], side: float, model: str
) -> list[str]:
    """Describe each statistic that lies far outside the range of the mocks of `model`."""
    if unchecked := found.keys() ^ ranges.keys():
        raise InputError(
            f"The catalogue cannot be checked against {model}, whose card lacks or misnames the range of "
            f"{', '.join(sorted(unchecked))}. Restore the card, or train the model again."
        )
    faults = []
    for name, value in found.items():
        check, (least, most) = CHECKS[name], ranges[name]
        if not least / check.factor - check.slack <= value <= most * check.factor + check.slack:
            label = check.label.format(*_edges(side))
            faults.append(f"{label}: {value:.4g}, where the mocks have {least:.4g} to {most:.4g}")
    return faults


def _edges(side: float) -> np.ndarray:
    return np.linspace(0, side / 2, SHELLS + 1)
