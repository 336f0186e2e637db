"""What the posterior samples add to a map: intervals, and the integrals of decay and annihilation."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from darkmap.constants import CRITICAL_DENSITY
from darkmap.fields.logarithms import log10
from darkmap.fields.shells import LANES, column_densities
from darkmap.io.products import Layer
from darkmap.io.store import OnDisk, Stored, read_arrays, write_rows
from darkmap.io.units import GEV_PER_CM3, MPC_IN_CM
from darkmap.local.statistics.intervals import (
    CHANCES,
    LEVELS,
    describe_coverage,
    has_velocities,
    intervals,
    sample_mean,
)

BLOCK_VALUES = 2**24  # of samples, that are sorted at once
EXPECTED = "Expected density over the cosmic mean, given the catalogue as published."
EXPECTED_LOG = "Expected log10 of the density over the cosmic mean."
DARK_SHARE = 0.843  # of all matter; Planck 2018
UNRESOLVED = "Haloes below the voxel are missing, and so is the Milky Way's."
INTEGRALS = {
    "decay": ("GeV cm-2", "the dark matter density"),
    "annihilation": ("GeV2 cm-5", "the squared dark matter density"),
}


def summarised(samples: OnDisk, floor: float | None = None) -> dict[str, np.ndarray]:
    """Return the `mean` and the `intervals` over the first axis and, with a floor, the mean logarithm `log_mean`."""
    size, blocks = max(BLOCK_VALUES // (len(samples) * math.prod(samples.shape[2:])), 1), []
    for first in range(0, samples.shape[1], size):
        block = samples[:, first : first + size]
        blocks.append({"mean": sample_mean(block), **intervals(block)})
        if floor:
            blocks[-1]["log_mean"] = sample_mean(log10(np.maximum(block, np.float32(floor))))
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def interval_layers(
    summary: Mapping[str, np.ndarray],
    count: int,
    prefix: str,
    coverage: Mapping[str, Any],
    kind: str,
    unit: str = "",
) -> dict[str, Layer]:
    """Return the median and the intervals of so many samples, with the coverage that was measured for `kind`."""
    layers = {}
    for name in CHANCES:
        level = next((level for level in LEVELS if name.endswith(str(level))), None)
        what = f"{name.split('_')[0].title()} end of the central {level}%" if level else "Median"
        cards = (
            {"COVERAGE": (coverage[f"{level}_{kind}"], "measured, per cent")}
            if f"{level}_{kind}" in coverage
            else {}
        )
        meaning = f"{what} of {count} posterior samples. {describe_coverage(coverage, kind) if cards else ''}"
        layers[f"{prefix}{name.upper()}"] = Layer(summary[name], meaning, unit, cards)
    return layers


def density_layers(samples: OnDisk, floor: float, coverage: Mapping[str, Any]) -> dict[str, Layer]:
    """Return a level's expected density and logarithm, their intervals, and the first sample."""
    summary = summarised(samples, floor)
    return {
        "DENSITY": Layer(summary["mean"], EXPECTED),
        "LOG_DENSITY": Layer(summary["log_mean"], EXPECTED_LOG),
        **interval_layers(summary, len(samples), "", coverage, "voxels"),
        "SAMPLE": Layer(samples[0], "The first of the posterior samples in samples.h5."),
    }


def flow_layers(
    samples: OnDisk, coverage: Mapping[str, Any], motion: np.ndarray | float = 0.0
) -> tuple[np.ndarray, dict[str, Layer]]:
    """Return the expected flow and the intervals of its components, with this motion added."""
    summary, layers = (
        {name: values + motion for name, values in summarised(samples).items()},
        dict[str, Layer](),
    )
    for index, axis in enumerate("XYZ" * has_velocities(coverage)):
        component = {name: values[..., index] for name, values in summary.items()}
        layers |= interval_layers(
            component, len(samples), f"V_SG{axis}_", coverage, "velocity_components", "km s-1"
        )
    return summary["mean"], layers


def summarised_sky(
    samples: OnDisk, side: float, edges: Sequence[float], nside: int, *, integrals: bool = False
) -> dict[str, dict[str, np.ndarray]]:
    """Summarise the samples' `columns` by shell and, if asked, the `INTEGRALS` of their densities in Mpc/h."""

    def rows() -> Iterator[dict[str, np.ndarray]]:
        widths = np.diff(edges).astype(np.float32)
        for first in range(0, len(samples), LANES):
            batch = samples[first : first + LANES]
            maps = {"columns": column_densities(batch, side, edges, nside)}
            if integrals:
                squares = column_densities(batch**2, side, edges, nside)
                maps |= {
                    name: (widths @ one)[:, None] for name, one in zip(INTEGRALS, (maps["columns"], squares))
                }
            yield from ({name: values[row].T for name, values in maps.items()} for row in range(len(batch)))

    # The maps of all samples may exceed the memory, and so may a temporary folder elsewhere.
    with TemporaryDirectory(prefix=".sky.partial-", dir=samples.path.parent) as scratch:
        write_rows(path := Path(scratch, "maps.h5"), rows(), len(samples), {})
        stored = read_arrays(path, on_disk=True).values
        return {name: {key: one.T for key, one in summarised(maps).items()} for name, maps in stored.items()}


def integral_units(omega_m: float, h: float) -> np.ndarray:
    """Return the `INTEGRALS` of 1 Mpc/h at the mean density. Only the training box's h turns them into GeV and cm."""
    dark = DARK_SHARE * omega_m * CRITICAL_DENSITY * h**2 * GEV_PER_CM3
    return np.array([dark, dark**2]) * MPC_IN_CM / h


def sky_layers(
    samples: OnDisk, cube: Stored, edges: Sequence[float], nside: int, coverage: Mapping[str, Any]
) -> tuple[dict[str, Layer], dict[str, Layer]]:
    """Return the intervals of each shell's column density, and the two integrals through all shells."""
    maps, integrals = summarised_sky(samples, cube["side"], edges, nside, integrals=True), {}
    for (name, (unit, what)), factor in zip(
        INTEGRALS.items(), integral_units(cube["omega_m"], cube["simulation_h"])
    ):
        summary = {key: values * np.float32(factor) for key, values in maps[name].items()}
        meaning = (
            f"Mean over samples of the integral of {what} along the sight line, per steradian. {UNRESOLVED}"
        )
        integrals[name.upper()] = Layer(summary["mean"], meaning, unit)
        integrals |= interval_layers(
            summary, len(samples), f"{name.upper()}_", coverage, f"{name}_pixels", unit
        )
    return interval_layers(maps["columns"], len(samples), "", coverage, "sky_pixels"), integrals
