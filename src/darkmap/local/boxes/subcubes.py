"""Observers for training, validation and test. A split stores observers, not voxels."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from darkmap.errors import InputError
from darkmap.io.provenance import Provenance
from darkmap.io.store import Stored, read_arrays, write_arrays
from darkmap.local.settings import Observers, Split
from darkmap.seeds import stream

DISTURBING = 1e13  # Msun/h; the Milky Way has no such neighbour

log = logging.getLogger(__name__)


def in_territory(
    corners: np.ndarray, grid_cells: int, cells: int, split: Split, sharing: Sequence[Split], holdout: float
) -> np.ndarray:
    """Return which cubes, centred on these grid corners, lie wholly in the split's part of the box.

    Training takes a slab along x. Validation and test halve what is left along y. The parts are disjoint
    and no cube crosses a cut face, so splits share no voxel even through the periodic wrap.
    """
    inside = np.ones(len(corners), bool)

    def keep(axis: int, cut: int, below: bool) -> None:
        start, stop = (0, cut) if below else (cut, grid_cells)
        inside[(corners[:, axis] - cells // 2 < start) | (corners[:, axis] + cells // 2 > stop)] = False

    if "train" in sharing and len(sharing) > 1:
        keep(0, cells + round(holdout * (grid_cells - 2 * cells)), split != "train")
    if split != "train" and {"validation", "test"} <= set(sharing):
        keep(1, grid_cells // 2, split == "validation")
    return inside


def milky_ways(galaxies: Stored, observers: Observers) -> np.ndarray:
    """Return the rows of the galaxies that may be observers."""
    unit, allowed = (
        galaxies["h"] if observers.mass_unit == "Msun" else 1,
        galaxies["central"] | (not observers.centrals_only),
    )
    for name, limits in {"stellar_mass": observers.stellar_mass, "mass": observers.halo_mass}.items():
        if limits:
            allowed &= (galaxies[name] > limits[0] * unit) & (galaxies[name] < limits[1] * unit)
    rows = np.flatnonzero(allowed)
    if not observers.isolation:
        return rows
    box = galaxies["box"]
    groups = KDTree(galaxies["position"][galaxies["mass"] > DISTURBING].astype(float) % box, boxsize=box)
    return rows[groups.query(galaxies["position"][rows])[0] > observers.isolation]


def apart(positions: np.ndarray, box: float, separation: float) -> np.ndarray:
    """Return which points of a periodic box to keep: each that is not within `separation` of one kept before it."""
    kept = np.ones(len(positions), bool)
    if separation:
        tree = KDTree(positions, boxsize=box)
        for row, position in enumerate(positions):
            if kept[row]:
                kept[[other for other in tree.query_ball_point(position, separation) if other > row]] = False
    return kept


def choose_subcubes(
    *,
    galaxies: Path,
    output: Path,
    split: Split,
    sharing: list[Split],
    holdout: float,
    count: int | None,
    side: float,
    cells: int,
    observers: Observers,
    symmetries: int,
    seed: int,
    provenance: Provenance,
    separation: float = 0.0,
    flows: bool = False,
) -> None:
    """Store a split's observers, `separation` or more apart. Each gets a fixed symmetry and the seed of its mock."""
    box = read_arrays(galaxies)
    name = box.provenance["simulation"]
    if flows and not box["particle_velocities"]:
        raise InputError(
            f"The snapshot of {name} has no dark matter velocities, from which a posterior learns the flow. "
            "Fetch PartType1/Velocities too, or set network.posterior to false."
        )
    grid_cells = round(box["box"] / (side / cells))
    if grid_cells < cells:
        raise InputError(f"{name} has a side of {box['box']:g} Mpc/h. Lower cube.side, or use a larger box.")
    rows = milky_ways(box, observers)
    corners = np.rint(box["position"][rows] * (grid_cells / box["box"])).astype(int) % grid_cells
    allowed = np.flatnonzero(in_territory(corners, grid_cells, cells, split, sharing, holdout))
    if len(allowed) < 2:
        raise InputError(
            f"{name} has {len(rows)} observers, and {len(allowed)} of them have room for a {split} cube that "
            "shares no voxel with another split. Widen the settings of observers, lower cube.side, change "
            "splits.holdout or give each split a box of its own."
        )
    rng = stream(seed, f"{split} cubes")
    order = rng.permutation(allowed)
    chosen = order[apart(corners[order] * (box["box"] / grid_cells), box["box"], separation)][:count]
    asked = f", though {count} were asked for" if count and len(chosen) < count else ""
    log.info("%d %s cubes, of %d observers in the box%s", len(chosen), split, len(rows), asked)
    values = {
        "row": rows[chosen],
        "corner": corners[chosen],
        "symmetry": rng.integers(symmetries, size=len(chosen)),
        "seed": rng.integers(2**62, size=len(chosen)),
        "cells": cells,
        "separation": separation,
        "candidates": len(rows),
    }
    write_arrays(output, values, provenance | {"simulation": name})
