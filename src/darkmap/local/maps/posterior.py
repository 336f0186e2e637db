"""What the posterior samples add to a map: intervals, and the integrals of decay and annihilation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from darkmap.constants import CRITICAL_DENSITY
from darkmap.fields.shells import LANES, column_densities
from darkmap.io.products import Layer
from darkmap.io.store import Stored
from darkmap.io.units import GEV_PER_CM3, MPC_IN_CM
from darkmap.local.statistics.intervals import LEVELS, describe_coverage, intervals

BLOCK_VALUES = 2**24  # of samples, that are sorted at once
DARK_SHARE = 0.843  # of all matter; Planck 2018
UNRESOLVED = "Haloes below the voxel are missing, and so is the Milky Way's."
INTEGRALS = {
    "decay": ("GeV cm-2", "the dark matter density"),
    "annihilation": ("GeV2 cm-5", "the squared dark matter density"),
}


def interval_layers(
    samples: np.ndarray, prefix: str, coverage: Mapping[str, Any], kind: str, unit: str = ""
) -> dict[str, Layer]:
    """Return the median and the intervals over the first axis, with the coverage that was measured for `kind`."""
    flat, size = samples.reshape(len(samples), -1), BLOCK_VALUES // len(samples)
    blocks = [intervals(flat[:, first : first + size]) for first in range(0, flat.shape[1], size)]
    layers = {}
    for name in blocks[0]:
        values = np.concatenate([block[name] for block in blocks]).reshape(samples.shape[1:])
        level = next((level for level in LEVELS if name.endswith(str(level))), None)
        what = f"{name.split('_')[0].title()} end of the central {level}%" if level else "Median"
        cards = (
            {"COVERAGE": (coverage[f"{level}_{kind}"], "measured, per cent")}
            if f"{level}_{kind}" in coverage
            else {}
        )
        meaning = f"{what} of {len(samples)} posterior samples. {describe_coverage(coverage, kind) if cards else ''}"
        layers[f"{prefix}{name.upper()}"] = Layer(values, meaning, unit, cards)
    return layers


def sample_layers(samples: np.ndarray, coverage: Mapping[str, Any]) -> dict[str, Layer]:
    """Return the intervals of a level's densities, and its first sample."""
    first = Layer(samples[0], "The first of the posterior samples in samples.h5.")
    return interval_layers(samples, "", coverage, "voxels") | {"SAMPLE": first}


def sky_layers(
    samples: np.ndarray, cube: Stored, edges: Sequence[float], nside: int, coverage: Mapping[str, Any]
) -> tuple[dict[str, Layer], dict[str, Layer]]:
    """Return the intervals of each shell's column density, and the two integrals through all shells."""
    # The map is in the units of its training box, and only that box's h turns them into GeV and cm.
    h = cube["simulation_h"]
    dark = DARK_SHARE * cube["omega_m"] * CRITICAL_DENSITY * h**2 * GEV_PER_CM3
    shells, integrals = [], {}
    for power, (name, (unit, what)) in enumerate(INTEGRALS.items(), 1):
        total = np.zeros((len(samples), 1, 12 * nside**2), np.float32)
        for inner, outer in pairwise(edges):  # one shell at a time, to bound the memory
            batches = (samples[first : first + LANES] ** power for first in range(0, len(samples), LANES))
            columns = np.concatenate(
                [column_densities(batch, cube["side"], (inner, outer), nside) for batch in batches]
            )
            total += columns * np.float32((outer - inner) * MPC_IN_CM / h * dark**power)
            if power == 1:
                shells.append(interval_layers(columns, "", coverage, "sky_pixels"))
        meaning = (
            f"Mean over samples of the integral of {what} along the sight line, per steradian. {UNRESOLVED}"
        )
        integrals[name.upper()] = Layer(total.mean(axis=0), meaning, unit)
        integrals |= interval_layers(total, f"{name.upper()}_", coverage, f"{name}_pixels", unit)
    joined = {
        name: replace(layer, values=np.concatenate([shell[name].values for shell in shells]))
        for name, layer in shells[0].items()
    }
    return joined, integrals
