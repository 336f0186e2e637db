"""Time `darkmap distances` and `darkmap velocities` on a finished map: python benchmarks/redshifts.py MAP."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

CASES = [("distances", 10), ("distances", 100_000), ("velocities", 100_000), ("covariance", 2000)]

with tempfile.TemporaryDirectory() as scratch:
    folder, rng = Path(scratch), np.random.default_rng(1)
    for job, rows in CASES:
        sky = {"ra": rng.uniform(0, 360, rows), "dec": np.degrees(np.arcsin(rng.uniform(-1, 1, rows)))}
        table = pd.DataFrame(sky | {"v_helio": rng.uniform(300, 9500, rows)}).round(5)
        table.to_csv(folder / "in.csv", index_label="id")
        words = ["velocities", "--covariance", folder / "out.npy"] if job == "covariance" else [job]
        command = [
            Path(sys.executable).with_name("darkmap"),
            *words,
            sys.argv[1],
            "--table",
            folder / "in.csv",
        ]
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([*command, "-o", folder / "out.csv"]).pid, 0)
        assert not status
        print(f"{job} of {rows:,}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB")
