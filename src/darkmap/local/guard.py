"""Whether a catalogue is like the mocks that trained a model."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from darkmap.fields.gravity import HUBBLE
from darkmap.local.mocks import Mocks
from darkmap.local.placement import Placer
from darkmap.local.sightings import Sightings
from darkmap.local.zones import SHELLS

MOCKS = 200
# How far beyond the most extreme mock a catalogue may lie, as a factor and as a sum. The first word that fits counts.
MARGINS = {"galaxies": (1.5, 10.0), "error": (1.25, 0.02), "scatter": (1.25, 30.0), "Hubble": (1.1, 0.1)}
QUARTILES_TO_DEVIATION = 1 / 1.349


def statistics(sightings: Sightings, placer: Placer) -> dict[str, float]:
    """Return what a network would notice of a catalogue's selection, errors and velocities."""
    seen, radius = placer.usable(sightings), placer.side / 2
    edges, found = np.linspace(0, radius, SHELLS + 1), {}
    for kind, rows in {"with a distance": seen.measured, "with only a redshift": ~seen.measured}.items():
        counts = np.histogram(seen.distance[rows], edges)[0]
        found[f"galaxies {kind}, within {radius:g} Mpc/h"] = counts.sum()
        found |= {
            f"galaxies {kind}, at {low:g}-{high:g} Mpc/h": n
            for (low, high), n in zip(pairwise(edges), counts)
        }
    known = seen[seen.measured & (seen.distance < radius)]
    if len(known):
        found["mean error of the modulus, mag"] = known.error.mean()
    if len(known) and placer.velocities:
        spread = np.ptp(np.percentile(known.peculiar_velocity, (25, 75)))
        found["scatter of the peculiar velocities, km/s"] = spread * QUARTILES_TO_DEVIATION
        found["median velocity over that of the Hubble flow"] = (
            np.median(known.velocity / known.distance) / HUBBLE
        )
    return {name: float(value) for name, value in found.items()}


def mock_ranges(mocks: Mocks, placer: Placer) -> dict[str, list[float]]:
    """Return the least and the greatest of each statistic over the first `MOCKS` observers."""
    values: dict[str, list[float]] = {}
    for index in range(min(len(mocks), MOCKS)):
        for name, value in statistics(mocks.fixed(index), placer).items():
            values.setdefault(name, []).append(value)
    return {name: [min(column), max(column)] for name, column in values.items()}


def mismatches(found: Mapping[str, float], ranges: Mapping[str, Sequence[float]]) -> list[str]:
    """Describe each statistic that lies far outside the mocks' range."""
    faults = []
    for name in (name for name in found if name in ranges):
        factor, slack = next(margin for word, margin in MARGINS.items() if word in name)
        least, most = ranges[name]
        if not least / factor - slack <= found[name] <= most * factor + slack:
            faults.append(f"{name}: {found[name]:.4g}, where the mocks have {least:.4g} to {most:.4g}")
    return faults
