"""A snapshot's dark matter on one grid for the whole box."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.assignment import Scheme, deposit, mean_velocity
from darkmap.io.provenance import Provenance
from darkmap.io.snapshot import BLOCK_ROWS, Snapshot
from darkmap.io.store import open_hdf5, write_arrays
from darkmap.local.inspection import open_box
from darkmap.memory import require_memory
from darkmap.progress import progress

FLOW_SMOOTHING = 1.0  # Mpc/h, the standard deviation of a Gaussian
SPEED_UNIT = 1000.0  # km/s, in which the integer momenta neither overflow nor lose precision


def assign(
    source: Snapshot, chunks: Sequence[int], cells: int, scheme: Scheme, *, moving: bool = False
) -> dict[str, np.ndarray]:
    """Return the `mass` of these chunks in each cell, as integers that add exactly.

    If `moving`, `motion` holds the mass and the three momenta in cells of twice the size.
    """
    require_memory(
        (12 if moving else 8) * cells**3, f"A grid of {cells}^3 cells for {source.name}", "Use fewer cells."
    )
    grids = {"mass": np.zeros((cells,) * 3, np.int64)}
    if moving:
        grids["motion"] = np.zeros((4, *(cells // 2,) * 3), np.int64)
    box = source.frame.box / source.frame.length
    blocks = sum(math.ceil(source.counts[chunk] / BLOCK_ROWS) for chunk in chunks)
    for positions, masses, velocities in progress(
        source.blocks(chunks, moving=moving), "particle blocks", blocks
    ):
        deposit(grids["mass"], positions, box, scheme=scheme, masses=masses)
        if velocities is not None:
            momenta = (speed * ((1 if masses is None else masses) / SPEED_UNIT) for speed in velocities.T)
            for grid, weights in zip(grids["motion"], (masses, *momenta)):
                deposit(grid, positions, box, scheme="ngp", masses=weights)
    return grids


def write_grid(
    output: Path, grids: dict[str, np.ndarray], source: Snapshot, scheme: Scheme, provenance: Provenance
) -> None:
    """Write the density over its mean, and any velocity. The integer grids lend their memory, and are destroyed."""
    grid = grids["mass"]
    mean = grid.sum(dtype=np.float64) / grid.size
    density = grid.reshape(-1).view(np.float32)[: grid.size].reshape(grid.shape)
    for index, plane in enumerate(grid):
        density[index] = plane / mean
    frame = source.frame
    values: dict[str, Any] = {
        "box": frame.box,
        "voxel": frame.box / len(grid),
        "scheme": scheme,
        "omega_m": frame.omega_m,
    }
    if "motion" in grids:
        mass, *momenta = grids["motion"]
        values["velocity"] = SPEED_UNIT * mean_velocity(mass, momenta, FLOW_SMOOTHING * len(mass) / frame.box)
    write_arrays(output, {"density": density, **values}, provenance | {"simulation": source.name})


def grid_part(
    *, manifest: Path, output: Path, scheme: Scheme, voxel: float, job: int, jobs: int, provenance: Provenance
) -> None:
    """Assign one job's share of the chunks to the cells nearest in size to `voxel`."""
    source = open_box(manifest)
    cells = round(source.frame.box / voxel)
    if cells < 2:
        raise InputError(f"{source.name} has a side of only {source.frame.box:g} Mpc/h. Set its length_unit.")
    chunks = range(job, len(source.paths), jobs)
    write_arrays(output, assign(source, chunks, cells, scheme, moving=bool(source.velocities)), provenance)


def reduce_grid(
    *, manifest: Path, parts: list[Path], output: Path, scheme: Scheme, provenance: Provenance
) -> None:
    """Add the jobs' grids, a plane at a time."""
    with open_hdf5(parts[0]) as file:
        grids = {name: dataset[()] for name, dataset in file.items()}
    for part in parts[1:]:
        with open_hdf5(part) as file:
            for name, grid in grids.items():
                for index, plane in enumerate(file[name]):
                    grid[index] += plane
    write_grid(output, grids, open_box(manifest), scheme, provenance)
