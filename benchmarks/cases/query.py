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
        samples, flow = file["density"][()], file["flow"][()].mean(axis=0)
    mean, loaded = samples.mean(axis=0), time.process_time()
    table = pd.read_csv(folder / "table.csv", nrows=PEER_ROWS)
    points = table.to_numpy().T / 40 + 0.5

    def at(cube):
        return map_coordinates(cube, points * len(cube) - 0.5, order=1, mode="nearest")

    table[COLUMNS] = np.quantile(list(map(at, samples)), list(LEVELS.values()), axis=0, method="weibull").T
    table[["density", "v_sgx", "v_sgy", "v_sgz"]] = np.transpose(
        list(map(at, (mean, *np.moveaxis(flow, -1, 0))))
    )
    table.to_csv(folder / "peer.csv", index=False, float_format="%.5g")
    return loaded + (time.process_time() - loaded) * count(variant) / len(table), table[COLUMNS]


def limit(folder, variant):
    return moving(count(variant) * 200 * 8 * 4)
