"""Time `darkmap maps` against scipy with Pylians: maps_speed.py FOLDER PEERS_PYTHON [PARTICLES_A_SIDE].

The snapshot is a built-in box with every dataset of a CAMELS IllustrisTNG file that the 13 fields need.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

from darkmap.io.tng_writer import write_species
from darkmap.io.units import Frame
from darkmap.simulate.hypercube import run_box
from darkmap.simulate.settings import Hypercube

folder, peer, side = Path(sys.argv[1]), sys.argv[2], int([*sys.argv, 256][3])
snapshot, rng = folder / f"snapshot_{side}.hdf5", np.random.default_rng(0)


def write_snapshot() -> None:
    parameters = {"Omega_m": 0.3, "sigma_8": 0.8} | dict.fromkeys(("A_SN1", "A_AGN1", "A_SN2", "A_AGN2"), 1.0)
    species = run_box(Hypercube(particles=side), parameters, rng)
    write_species(
        snapshot, "benchmark", Frame(25, 1, 1, 0.6711, 0.3), 0.251 * 2.775e11 * (25 / side) ** 3, species
    )
    with h5py.File(snapshot, "r+") as file:
        for group in (file["PartType0"], file["PartType1"]):
            group["Coordinates"] = group.pop("Coordinates")[:].astype(float)
        gas, count = file["PartType0"], len(species["gas"]["mass"])
        shapes = {
            "NeutralHydrogenAbundance": (),
            "GFM_Metallicity": (),
            "GFM_Metals": (10,),
            "MagneticField": (3,),
        }
        gas.update({name: 0.01 * rng.random((count, *shape), np.float32) for name, shape in shapes.items()})
        gas["StarFormationRate"] = np.float32(rng.random(count) < 0.01)


if not snapshot.exists():
    # In a process of its own, whose memory the timed command does not inherit.
    if not (child := os.fork()):
        write_snapshot()
        os._exit(0)
    os.waitpid(child, 0)

start = time.perf_counter()
command = ["darkmap", "maps", str(snapshot), "--pixels", str(side), "-o", str(folder / "maps")]
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
script = Path(__file__).with_name("maps_peer.py")
found = json.loads(
    subprocess.check_output([peer, script, snapshot, str(side), folder / "peer.npy"]).splitlines()[-1]
)
print(f"darkmap: exit {status}, {seconds:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB")
print(f"peer: {found}; ratio {(found['search'] + found['projection']) / seconds:.1f}")
ours, (usual, finer) = np.load(folder / "maps/Mcdm.npy")[0], np.load(folder / "peer.npy")
for name, first, second in (("ours", ours, usual), ("4,000 tracers", finer, usual)):
    print(
        f"{name} against 1,000 tracers: {np.std(first / second):.2%} rms, {first.sum() / second.sum() - 1:.1e} in sum"
    )
print(f"ours against 4,000 tracers: {np.std(ours / finer):.2%} rms")
