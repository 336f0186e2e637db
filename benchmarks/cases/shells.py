"""Five HEALPix shells at Nside 128 from a 128^3 cube, for each cube of a batch.

The peer finds its coordinates once with healpy, and shares the cubes among the cores for map_coordinates.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import numpy as np
from limits import computing
from timing import CORES, timed

TITLE, TOLERANCE = "five sky shells of a 128^3 cube", 1e-5
CELLS, SIDE, NSIDE, EDGES = 128, 40.0, 128, (0.7, 4, 8, 12, 16, 20)


def cubes(count):
    return np.random.default_rng(0).random((count, *(CELLS,) * 3), np.float32)


def ours(folder, variant):
    from darkmap.fields.shells import column_densities

    batch = cubes(64)
    column_densities(batch[:1], SIDE, EDGES, NSIDE)
    seconds, columns = timed(column_densities, batch, SIDE, EDGES, NSIDE)
    return seconds / len(batch), columns[0]


def coordinates():
    from darkmap.fields.shells import SAMPLES_PER_VOXEL, sight_lines

    shells = []
    for inner, outer in pairwise(np.array(EDGES) * CELLS / SIDE):
        steps = np.linspace(inner, outer, 2 * int(np.ceil((outer - inner) * SAMPLES_PER_VOXEL)) + 1)[1::2]
        shells.append(sight_lines(NSIDE).T[..., None] * steps + CELLS / 2 - 0.5)
    return shells


def columns(cube, shells):
    from scipy.ndimage import map_coordinates

    return [map_coordinates(cube, shell, order=1, mode="nearest").mean(axis=-1) for shell in shells]


def columns_of(index):
    return columns(batch[index], shells)


def peer(folder, variant):
    global batch, shells  # which the processes inherit
    batch, shells = cubes(2 * CORES), coordinates()
    with ProcessPoolExecutor(CORES) as workers:
        seconds, found = timed(lambda: list(workers.map(columns_of, range(len(batch)))))
    return seconds / len(batch), found[0]


def limit(folder, variant):
    return computing(22 * sum(shell[0].size for shell in coordinates()))  # seven interpolations and a sum
