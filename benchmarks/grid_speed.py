"""Time `darkmap grid` on generated float64 chunks: grid_speed.py FOLDER MILLIONS_OF_PARTICLES CELLS."""

import os
import sys
import time
from pathlib import Path

import h5py
import numpy as np

folder, millions, cells = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
ROWS = 5_000_000
chunks = millions // 5
folder.mkdir(parents=True)
rng = np.random.default_rng(0)
for chunk in range(chunks):
    # Half of the particles lie in haloes, in order, and the rest anywhere.
    haloes = rng.uniform(0, 75_000, (500, 3)).repeat(ROWS // 1000, axis=0) + rng.normal(
        0, 200, (ROWS // 2, 3)
    )
    with h5py.File(folder / f"snap_099.{chunk}.hdf5", "w") as file:
        file["PartType1/Coordinates"] = np.concatenate(
            [haloes % 75_000, rng.uniform(0, 75_000, (ROWS // 2, 3))]
        )
        header = {"BoxSize": 75_000.0, "Redshift": 0.0, "HubbleParam": 0.6774, "Omega0": 0.3089}
        counts = {"NumPart_ThisFile": [0, ROWS], "NumPart_Total": [0, ROWS * chunks]}
        file.create_group("Header").attrs.update(header | counts, NumFilesPerSnapshot=chunks)

start = time.perf_counter()
command = ["darkmap", "grid", str(folder), "--cells", cells, "-o", str(folder.with_suffix(".h5"))]
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
print(
    f"exit {status}: {seconds:.1f} s, {millions / seconds:.0f} million particles/s, {usage.ru_maxrss / 1e6:.2f} GB"
)
