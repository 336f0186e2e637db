"""Gridding a box in several jobs, whose shares are then added."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from darkmap.errors import InputError
from darkmap.fields.assignment import Scheme
from darkmap.fields.sheet import deposit_sheet
from darkmap.io.provenance import Provenance
from darkmap.io.store import open_hdf5, write_arrays
from darkmap.local.boxes.gridding import SPEED_UNIT, assign, write_grid
from darkmap.local.boxes.inspection import open_box

FLOW_SMOOTHING = 1.0  # Mpc/h, the standard deviation of a Gaussian


def grid_part(
    *, manifest: Path, output: Path, scheme: Scheme, voxel: float, job: int, jobs: int, provenance: Provenance
) -> None:
    """Assign one job's share of the chunks to the cells nearest in size to `voxel`.

    Where the snapshot knows its initial lattice, the density is that of the dark-matter sheet.
    """
    source = open_box(manifest)
    cells = round(source.frame.box / voxel)
    if cells < 2:
        raise InputError(f"{source.name} has a side of only {source.frame.box:g} Mpc/h. Set its length_unit.")
    chunks = range(job, len(source.paths), jobs)
    grids = assign(source, chunks, cells, scheme, moving=bool(source.velocities))
    if (lattice := source.on_lattice()) is not None:
        grids["mass"].fill(0)
        planes = range(len(lattice) * job // jobs, len(lattice) * (job + 1) // jobs)
        deposit_sheet(grids["mass"], lattice, source.frame.box, scheme, planes)
    write_arrays(output, grids, provenance)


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
    source, others = open_box(manifest), {}
    if "motion" in grids:
        mass, *momenta = grids["motion"]
        sigma = FLOW_SMOOTHING * len(mass) / source.frame.box
        others["velocity"] = SPEED_UNIT * mean_velocity(mass, momenta, sigma)
    write_grid(output, grids["mass"], source, scheme, provenance, **others)


def mean_velocity(mass: np.ndarray, momenta: Sequence[np.ndarray], sigma: float) -> np.ndarray:
    """Return the mass-weighted velocity in a periodic Gaussian of `sigma` cells, with the component last.

    A trace of a Gaussian four times as wide gives a value to places without particles.
    """

    def smoothed(grid: np.ndarray) -> np.ndarray:
        near = gaussian_filter(grid.astype(np.float32), sigma, mode="wrap")
        return near + 1e-4 * gaussian_filter(near, 4 * sigma, mode="wrap")

    weight = np.maximum(smoothed(mass), np.finfo(np.float32).tiny)
    return np.stack([smoothed(momentum) / weight for momentum in momenta], axis=-1)
