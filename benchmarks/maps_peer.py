"""The peer of maps_speed.py, timed on a part of the job and scaled. Reading and the particle formulae are free."""

import json
import os
import sys
import time

import h5py
import MAS_library
import numpy as np
from scipy.spatial import cKDTree

snapshot, pixels, output = sys.argv[1], int(sys.argv[2]), sys.argv[3]
BOX, CORES = 25.0, len(os.sched_getaffinity(0))
SUMS = {0: 10, 1: 2}  # that the 13 fields need of gas and of dark matter


def project(
    points: np.ndarray, masses: np.ndarray, radii: np.ndarray, tracers: int, rings: int
) -> np.ndarray:
    image = np.zeros((pixels, pixels))
    MAS_library.projected_voronoi(image, points, masses, radii, 0.0, 0.0, BOX, tracers, rings, True, False)
    return image * (pixels / BOX) ** 2


with h5py.File(snapshot) as file:
    positions = file["PartType1/Coordinates"][:] / 1e3 % BOX
    counts, mass = (
        file["Header"].attrs["NumPart_Total"].astype(int),
        file["Header"].attrs["MassTable"][1] * 1e10,
    )
slab = positions[positions[:, 0] < BOX / 5]

start = time.perf_counter()
tree = cKDTree(positions, boxsize=BOX, balanced_tree=False)
built = time.perf_counter()
radii = tree.query(slab, [32], workers=CORES)[0][:, 0].astype(np.float32)
searched = time.perf_counter()
arrays = np.ascontiguousarray(slab[:, 1:], np.float32), np.full(len(slab), mass, np.float32), radii
usual = project(*arrays, 1000, 20)
projected = time.perf_counter()
np.save(output, [usual, project(*arrays, 4000, 40)])

# The peer is credited with using every core perfectly, also where it is serial.
each_search = (built - start) / len(positions) / CORES + (searched - built) / len(slab)
each_sum = (projected - searched) / len(slab) / CORES
search, projection = (
    each_search * counts[:2].sum(),
    3 * each_sum * sum(counts[kind] * n for kind, n in SUMS.items()),
)
print(
    json.dumps({"search": round(search, 1), "projection": round(projection, 1), "timed_particles": len(slab)})
)
