"""A snapshot's dark matter on one grid for the whole box."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from darkmap.fields.assignment import BLOCK_ROWS, Batch, Scheme, add_unsorted, batch_blocks, sorting_pays
from darkmap.io.provenance import Provenance
from darkmap.io.snapshot import Block, Snapshot
from darkmap.io.store import write_rows
from darkmap.memory import require_memory
from darkmap.progress import progress
from darkmap.threads import each, prefetched, thread_count

Grids = dict[str, np.ndarray]
CACHED_ROWS = 2**16
SPEED_UNIT = 1000.0  # km/s, in which the integer momenta neither overflow nor lose precision


def assign(
    source: Snapshot, chunks: Sequence[int], cells: int, scheme: Scheme, *, moving: bool = False
) -> Grids:
    """Return the `mass` of these chunks in each cell, as integers that add exactly.

    If `moving`, `motion` holds the mass and the three momenta in cells of twice the size.
    """
    require_memory(
        (12 if moving else 8) * cells**3, f"A grid of {cells}^3 cells for {source.name}", "Use fewer cells."
    )
    grids = {"mass": np.zeros((cells,) * 3, np.int64)}
    if moving:
        grids["motion"] = np.zeros((4, *(cells // 2,) * 3), np.int64)
    if chunks := [chunk for chunk in chunks if source.counts[chunk]]:
        some = source.read(chunks[len(chunks) // 2], slice(4096)).positions
        sort = sorting_pays(some, source.stored_box, sum(grid.nbytes for grid in grids.values()))
        (_in_batches if sort else _as_stored)(grids, source, chunks, scheme)
    return grids


def _layers(grids: Grids, block: Block) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Yield each grid with the particles' weights in it. The fine one comes first."""
    yield grids["mass"], block.masses
    if block.velocities is not None:
        momenta = block.velocities.T * ((1 if block.masses is None else block.masses) / SPEED_UNIT)
        yield from zip(grids["motion"], (block.masses, *momenta))


def _blocks(
    source: Snapshot, chunks: Sequence[int], rows: int, count: int
) -> Iterator[list[tuple[int, slice]]]:
    """Yield the chunks and rows of so many blocks at a time."""
    blocks = [
        (chunk, slice(row, row + rows)) for chunk in chunks for row in range(0, source.counts[chunk], rows)
    ]
    for first in progress(
        range(0, len(blocks), count), "batches of particles", math.ceil(len(blocks) / count)
    ):
        yield blocks[first : first + count]


def _as_stored(grids: Grids, source: Snapshot, chunks: Sequence[int], scheme: Scheme) -> None:
    """Each thread adds blocks to grids of its own, while they are in its cache."""
    threads = thread_count()
    copies = [
        grids,
        *(
            {name: np.zeros(grid.shape, grid.dtype) for name, grid in grids.items()}
            for _ in range(threads - 1)
        ),
    ]

    def add(own: Grids, blocks: Iterator[tuple[int, slice]]) -> None:
        for place in blocks:
            block = source.read(*place, moving="motion" in grids)
            for grid, weights in _layers(own, block):
                add_unsorted(
                    grid,
                    block.positions,
                    source.stored_box,
                    scheme if grid is own["mass"] else "ngp",
                    weights,
                )

    for blocks in _blocks(source, chunks, CACHED_ROWS, 256 * threads):
        each(add, copies, [iter(blocks)] * threads)
    for copy in copies[1:]:
        for name, grid in grids.items():
            grid += copy[name]


def _in_batches(grids: Grids, source: Snapshot, chunks: Sequence[int], scheme: Scheme) -> None:
    cells, unequal, moving = len(grids["mass"]), int(bool(source.mass_unit)), "motion" in grids
    size = batch_blocks(cells)
    fine = Batch(cells, source.stored_box, scheme, size, unequal)
    coarse = Batch(cells // 2, source.stored_box, "ngp", size, 3 + unequal) if moving else None

    def load(slot: int, place: tuple[int, slice]) -> None:
        block = source.read(*place, moving=moving)
        weights = [weights for _, weights in _layers(grids, block) if weights is not None]
        fine.put(slot, block.positions, weights[:unequal])
        if coarse:
            coarse.put(slot, block.positions, weights[unequal:])

    for blocks in _blocks(source, chunks, BLOCK_ROWS, size):
        each(load, range(size), blocks)
        fine.add_to(grids["mass"], len(blocks), 0 if unequal else None)
        if coarse:
            for kind, grid in enumerate(grids["motion"], unequal - 1):
                coarse.add_to(grid, len(blocks), None if kind < 0 else kind)


def write_grid(
    output: Path,
    mass: np.ndarray,
    source: Snapshot,
    scheme: Scheme,
    provenance: Provenance,
    **others: np.ndarray,
) -> None:
    """Write the density over its mean, a plane at a time."""
    frame, mean = source.frame, sum(map(int, each(np.sum, mass))) / mass.size
    planes = prefetched(lambda plane: {"density": (plane / mean).astype(np.float32)}, mass, workers=2)
    values = {"box": frame.box, "voxel": frame.box / len(mass), "scheme": scheme, "omega_m": frame.omega_m}
    write_rows(output, planes, len(mass), provenance | {"simulation": source.name}, values | others)
