"""Means and central intervals of samples, and whether the intervals hold the truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np

LEVELS = (68, 95)  # per cent
CHANCES = {"median": 0.5} | {
    f"{end}_{level}": 0.5 + sign * level / 200
    for level in LEVELS
    for end, sign in (("lower", -1), ("upper", 1))
}
KINDS = {
    "voxels": "Voxels",
    "spheres": "2 Mpc/h spheres",
    "sky_pixels": "Sky pixels",
    "radial_velocities": "Radial velocities",
}
# Where intervals are hardest to get right. Each subset is chosen by the map, never by the truth.
SUBSETS = {
    "densest_spheres": "spheres whose expected density exceeds 10",
    "groups": "groups whose median mass within 1 Mpc/h exceeds 1e13 Msun/h",
    "narrowest_velocities": "radial velocities in the fifth with the narrowest intervals",
    "velocity_components": "velocities along the supergalactic axes",
    "corner_velocities": "radial velocities in the corners of the cube",
}
NO_VELOCITY_INTERVALS = (
    "Velocities have no intervals, because the velocity samples of a model of darkmap 0.1 vary along one axis only "
    "and would understate the error across it. Train the model again for intervals."
)


def sample_mean(samples: np.ndarray) -> np.ndarray:
    """Return the mean over the first axis."""
    return samples.mean(axis=0, dtype=float).astype(np.float32)


def intervals(samples: np.ndarray) -> dict[str, np.ndarray]:
    """Return the median, lower_68, upper_68, lower_95 and upper_95 over the first axis.

    A further draw lies below the i-th of n sorted ones with the chance i / (n + 1), whatever the distribution.
    """
    ordered = np.sort(np.moveaxis(samples, 0, -1))  # several times faster than numpy.quantile
    bounds = {}
    for name, chance in CHANCES.items():
        place = np.clip(chance * (len(samples) + 1) - 1, 0, len(samples) - 1)
        below, above = ordered[..., int(place)], ordered[..., int(np.ceil(place))]
        bounds[name] = below + (above - below) * float(place % 1)
    return bounds


def headline_coverage(results: Mapping[str, Any], cubes: str) -> dict[str, Any]:
    """Return the coverage over all zones of a calibration's results, under names such as 68_voxels.

    Spheres about groups fare worse than most, so those of the densest zone that has any are given too.
    """
    names = (name for name in results if name.startswith("coverage_") and not name.endswith("_error"))
    found = {name.removeprefix("coverage_"): results[name][0] for name in names}
    for level in LEVELS:
        by_zone = np.array(results[f"coverage_{level}_spheres"], float)
        found[f"{level}_dense_spheres"] = by_zone[np.isfinite(by_zone)][-1]
    return {"measured_on": cubes} | {
        name: round(float(value), 1)
        for name, value in found.items()
        if value is not None and np.isfinite(value)
    }


def without_velocities(coverage: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Return a coverage of format 1 without that of the velocities, which averaged away their fault."""
    return (
        {key: value for key, value in coverage.items() if key.partition("_")[2] != "velocities"}
        if coverage
        else None
    )


def has_velocities(coverage: Mapping[str, Any] | None) -> bool:
    """Return whether a model's velocity samples give intervals. Those of format 1 do not."""
    return "68_radial_velocities" in (coverage or ())


def describe_coverage(coverage: Mapping[str, Any] | None, *kinds: str) -> str:
    """Say in a sentence what `headline_coverage` measured, if anything."""
    if not coverage:
        return ""
    parts = (
        " and ".join(f"{coverage[f'{level}_{kind}']:.1f}%" for level in LEVELS)
        + f" of {kind.replace('_', ' ')}"
        for kind in kinds
        if f"68_{kind}" in coverage
    )
    return f"On {coverage['measured_on']}, the 68% and 95% intervals held the truth in {'; '.join(parts)}."


def share_covered(truth: np.ndarray, samples: np.ndarray) -> list[np.ndarray]:
    """Return, for each of `LEVELS`, the chance that each true value lies in its interval, judged by its rank.

    A tie, as between densities raised to a floor, takes each of its ranks with equal chance.
    """
    first = (samples < truth).sum(axis=0, dtype=np.float32) / (len(samples) + 1)
    last = ((samples <= truth).sum(axis=0, dtype=np.float32) + 1) / (len(samples) + 1)
    limits = [(0.5 - level / 200, 0.5 + level / 200) for level in LEVELS]
    return [(last.clip(*limit) - first.clip(*limit)) / (last - first) for limit in limits]
