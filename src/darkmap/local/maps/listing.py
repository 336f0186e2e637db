"""Where a map has each galaxy's group."""

from typing import Any

import numpy as np

from darkmap.fields.gravity import HUBBLE
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.survey.observed import LOG_PER_MAGNITUDE, ObservedGalaxies

HUBBLE_SCATTER = 300.0  # km/s


def directory(
    catalog: Any, observed: ObservedGalaxies, grouped: GroupedGalaxies | None
) -> dict[str, np.ndarray]:
    """Return, for each row of a catalogue, its names, and its group's position with the error along the sight line.

    A galaxy that the map did not use stands for itself.
    """
    position = observed.position
    error = np.where(
        observed.measured, LOG_PER_MAGNITUDE * observed.error * observed.distance, HUBBLE_SCATTER / HUBBLE
    )
    if grouped:
        rows, group = grouped.members
        position[rows], error[rows] = grouped.position[group], grouped.error[group]
    names = np.asarray(catalog["name"], str) if "name" in catalog.colnames else np.full(len(observed), "")
    return {
        "pgc": np.asarray(catalog["pgc"]),
        "name": np.strings.encode(names),
        "group_position": position,
        "group_error": error,
    }
