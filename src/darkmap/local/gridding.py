"""A snapshot's dark matter on one grid for the whole box."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.assignment import Scheme, deposit
from darkmap.io.provenance import Provenance
from darkmap.io.snapshot import BLOCK_ROWS, Snapshot
from darkmap.io.store import open_hdf5, write_arrays
from darkmap.local.inspection import open_box
from darkmap.memory import require_memory
from darkmap.progress import progress


def assign(source: Snapshot, chunks: Sequence[int], cells: int, scheme: Scheme) -> np.ndarray:
    """Return the mass of these chunks in each cell, as integers that add exactly."""
    require_memory(8 * cells**3, f"A grid of {cells}^3 cells for {source.name}", "Use fewer cells.")
    grid = np.zeros((cells,) * 3, np.int64)
    blocks = sum(math.ceil(source.counts[chunk] / BLOCK_ROWS) for chunk in chunks)
    for positions, masses in progress(source.blocks(chunks), "particle blocks", blocks):
        deposit(grid, positions, source.frame.box / source.frame.length, scheme=scheme, masses=masses)
    return grid


def write_density(
    output: Path, grid: np.ndarray, source: Snapshot, scheme: Scheme, provenance: Provenance
) -> None:
    """Write the density over its mean. It takes the memory of the integer grid, which is destroyed."""
    mean = grid.sum(dtype=np.float64) / grid.size
    density = grid.reshape(-1).view(np.float32)[: grid.size].reshape(grid.shape)
    for index, plane in enumerate(grid):
        density[index] = plane / mean
    frame = source.frame
    values = {"box": frame.box, "voxel": frame.box / len(grid), "scheme": scheme, "omega_m": frame.omega_m}
    write_arrays(output, {"density": density, **values}, provenance | {"simulation": source.name})


def grid_part(
    *, manifest: Path, output: Path, scheme: Scheme, voxel: float, job: int, jobs: int, provenance: Provenance
) -> None:
    """Assign one job's share of the chunks to the cells nearest in size to `voxel`."""
    source = open_box(manifest)
    cells = round(source.frame.box / voxel)
    if cells < 2:
        raise InputError(f"{source.name} has a side of only {source.frame.box:g} Mpc/h. Set its length_unit.")
    grid = assign(source, range(job, len(source.paths), jobs), cells, scheme)
    write_arrays(output, {"mass": grid}, provenance)


def reduce_grid(
    *, manifest: Path, parts: list[Path], output: Path, scheme: Scheme, provenance: Provenance
) -> None:
    """Add the jobs' grids, a plane at a time."""
    with open_hdf5(parts[0]) as file:
        grid = file["mass"][()]
    for part in parts[1:]:
        with open_hdf5(part) as file:
            for index, plane in enumerate(file["mass"]):
                grid[index] += plane
    write_density(output, grid, open_box(manifest), scheme, provenance)
