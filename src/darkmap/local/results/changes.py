"""What changed between two maps."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from darkmap.fields.cubes import voxel_positions
from darkmap.local.maps.landmarks import GROUPS
from darkmap.local.query import Map

RADIUS, SPACING = 2.0, 2.5  # Mpc/h
SHOWN, LEAST_CHANGE = 5, 0.02


def changes(before: Map, after: Map) -> pd.DataFrame:
    """Return the masses of the named groups in both maps, and then those of a grid of spheres, most changed first."""
    if not (
        before.samples and after.samples
    ):  # the samples' mean and the direct prediction differ by themselves
        before, after = before.without_samples(), after.without_samples()
    side = min(before.side, after.side)
    centres = voxel_positions(int(side / SPACING), side).reshape(-1, 3)
    centres = centres[np.linalg.norm(centres, axis=1) + RADIUS <= side / 2]
    spheres = _paired(*(one.mass(centres, RADIUS) for one in (before, after)))
    spheres.insert(0, "group", "")
    spheres["nearest_galaxy"] = _nearest_names(after, centres)
    spheres = spheres.sort_values("ratio", key=lambda ratio: -np.abs(np.log(ratio)))
    names = [
        name
        for name in GROUPS
        if all(np.abs(one.group(name)).max() + RADIUS <= side / 2 for one in (before, after))
    ]
    if after.provenance.get("mock") or not names:
        return spheres
    groups = _paired(*(one.group_mass(names, RADIUS) for one in (before, after)))
    groups.insert(0, "group", names)
    return pd.concat([groups.assign(nearest_galaxy=""), spheres], ignore_index=True)


def describe_changes(table: pd.DataFrame) -> str:
    """Return the largest of the `changes` as lines of text."""
    spheres, lines = table[table["group"] == ""], []
    if "outside_95" in table:
        lines.append(
            f"Of {len(spheres):,} spheres, {spheres['outside_95'].mean():.1%} left their earlier 95% interval."
        )
    table = table[np.abs(table["ratio"] - 1) > LEAST_CHANGE]
    masses = f"within {RADIUS:g} Mpc/h"
    lines.append(
        f"The masses {masses} that changed most, in Msun/h:"
        if len(table)
        else f"No mass {masses} changed by {LEAST_CHANGE:.0%}."
    )
    for row in table.sort_values("ratio", key=lambda ratio: -np.abs(np.log(ratio)))[:SHOWN].itertuples():
        near = f", near {row.nearest_galaxy}" * bool(row.nearest_galaxy)
        place = row.group or f"SGX SGY SGZ = {row.sgx:.1f} {row.sgy:.1f} {row.sgz:.1f}{near}"
        lines.append(f"  {row.mass_before:.2g} to {row.mass_after:.2g}: {place}")
    return "\n".join(lines)


def _paired(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Medians are compared where both maps have samples, and else the expected masses."""
    sampled = "mass_median" in before and "mass_median" in after
    table = after[["sgx", "sgy", "sgz", "radius"]].assign(
        mass_before=before["mass_median" if sampled else "mass"],
        mass_after=after["mass_median" if sampled else "mass"],
    )
    table["ratio"] = table["mass_after"] / table["mass_before"]
    if sampled:
        table[["before_lower_95", "before_upper_95"]] = before[["mass_lower_95", "mass_upper_95"]]
        table["outside_95"] = 1.0 - table["mass_after"].between(
            before["mass_lower_95"], before["mass_upper_95"]
        )
    return table


def _nearest_names(found: Map, centres: np.ndarray) -> list[str]:
    names, places = found.directory["name"], found.directory["group_position"]
    rows = np.flatnonzero((names != b"") & np.isfinite(places).all(axis=1))
    apart, nearest = KDTree(places[rows]).query(centres)
    return [names[rows[row]].decode() if gap < RADIUS else "" for gap, row in zip(apart, nearest)]
