"""A snapshot's dark matter on one grid for the whole box."""

import math
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.assignment import Scheme, deposit
from darkmap.io.provenance import Provenance
from darkmap.io.settings import LengthUnit
from darkmap.io.snapshot import BLOCK_ROWS, open_snapshot
from darkmap.io.store import write_arrays
from darkmap.memory import require_memory
from darkmap.progress import progress


def grid_snapshot(
    *,
    snapshot: Path,
    output: Path,
    scheme: Scheme,
    provenance: Provenance,
    cells: int | None = None,
    voxel: float | None = None,
    length_unit: LengthUnit | None = None,
) -> None:
    """Write the density over its mean, on `cells` a side or on the cells nearest in size to `voxel`."""
    source = open_snapshot(snapshot, length_unit=length_unit)
    box = source.frame.box
    cells = cells or round(box / (voxel or box))
    if cells < 1:
        raise InputError(f"{snapshot} has a side of {box:g} Mpc/h, less than a voxel. Set its length_unit.")
    require_memory(8 * cells**3, f"A grid of {cells}^3 cells for {snapshot}", "Use fewer cells.")
    grid = np.zeros((cells,) * 3, np.int64)
    blocks = sum(math.ceil(count / BLOCK_ROWS) for count in source.counts)
    for positions, masses in progress(source.blocks(range(len(source.paths))), "particle blocks", blocks):
        deposit(grid, positions, box / source.frame.length, scheme=scheme, masses=masses)
    values = {"density": _over_mean(grid), "box": box, "voxel": box / cells, "scheme": scheme}
    write_arrays(output, values | {"omega_m": source.frame.omega_m}, provenance | {"simulation": source.name})


def _over_mean(grid: np.ndarray) -> np.ndarray:
    """Return the float32 density in the memory of the integer grid, which is destroyed."""
    mean = grid.sum(dtype=np.float64) / grid.size
    density = grid.reshape(-1).view(np.float32)[: grid.size].reshape(grid.shape)
    for index, plane in enumerate(grid):
        density[index] = plane / mean
    return density
