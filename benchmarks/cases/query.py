"""`darkmap query` on a table of positions, against pandas and map_coordinates. Times are CPU seconds, from CSV to CSV.

The peer interpolates every sample and takes numpy's quantiles. It is timed on at most 20,000 rows, and scaled.
"""

import os
import time

import numpy as np
import pandas as pd
from limits import moving
from timing import LOCAL, command_seconds, quickstart

TITLE, TOLERANCE = "CPU time of a query, positions:", 1e-4
VARIANTS, PEER_ROWS = ("1,000", "1,000,000"), 20_000
LEVELS = {"median": 0.5, "lower_68": 0.16, "upper_68": 0.84, "lower_95": 0.025, "upper_95": 0.975}
COLUMNS = [f"density_{name}" for name in LEVELS]


def count(variant):
    return int(variant.replace(",", ""))


def prepare(folder, variant):
    rows = np.random.default_rng(0).uniform(-19, 19, (count(variant), 3))
    np.savetxt(folder / "table.csv", rows, "%.4f", ",", header="sgx,sgy,sgz", comments="")


def ours(folder, variant):
    maps, before = quickstart(folder) / LOCAL / "maps/fiducial", sum(os.times()[2:4])
    command_seconds("query", maps, "--table", folder / "table.csv", "-o", folder / "answer.csv")
    return sum(os.times()[2:4]) - before, pd.read_csv(folder / "answer.csv", nrows=PEER_ROWS)[COLUMNS]


def peer(folder, variant):
    import h5py
    from scipy.ndimage import map_coordinates

    with h5py.File(quickstart(folder) / LOCAL / "maps/fiducial/samples.h5") as file:
        outer, inner, flow = (file[name][()] for name in ("density", "density_inner", "flow"))
    loaded = time.process_time()
    table = pd.read_csv(folder / "table.csv", nrows=PEER_ROWS)
    points = table.to_numpy().T

    def at(cubes, side=40, rows=slice(None)):
        places = (points[:, rows] / side + 0.5) * cubes.shape[1] - 0.5
        return np.array([map_coordinates(cube, places, order=1, mode="nearest") for cube in cubes])

    near, density = np.abs(points).max(axis=0) <= 10, np.empty((len(outer), len(table)))
    density[:, near], density[:, ~near] = at(inner, 20, near), at(outer, 40, ~near)
    speeds = {f"v_sg{name}": at(flow[..., axis]) for axis, name in enumerate("xyz")}
    radial = sum(
        values * along for values, along in zip(speeds.values(), points / np.linalg.norm(points, axis=0))
    )
    for name, values in ({"density": density, "v_radial": radial} | speeds).items():
        table[name] = values.mean(axis=0)
        table[[f"{name}_{level}" for level in LEVELS]] = np.quantile(
            values, list(LEVELS.values()), axis=0, method="weibull"
        ).T
    table.to_csv(folder / "peer.csv", index=False, float_format="%.5g")
    return loaded + (time.process_time() - loaded) * count(variant) / len(table), table[COLUMNS]


def limit(folder, variant):
    return moving(count(variant) * 4 * 100 * 8 * 4)
