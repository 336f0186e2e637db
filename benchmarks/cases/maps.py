"""`darkmap maps` on a built-in box with every dataset of a CAMELS IllustrisTNG file that the 13 fields need.

The peer is scipy's cKDTree with Pylians' projected_voronoi, timed on one slab of dark matter and scaled. It is
credited with perfect use of every core, and reading and the particle formulae are free.
"""

import h5py
import numpy as np
from limits import reading
from timing import CORES, command_seconds, timed

TITLE, TOLERANCE, OLD_PYTHON = "13 fields of 2 x 256^3 particles", 0.01, True
SIDE, BOX = 256, 25.0
SUMS = {0: 10, 1: 2}  # that the 13 fields need of gas and of dark matter


def prepare(folder, variant):
    from darkmap.io.tng_writer import write_species
    from darkmap.io.units import Frame
    from darkmap.simulate.hypercube import run_box
    from darkmap.simulate.settings import Hypercube

    if (folder / "snapshot.hdf5").exists():
        return
    draft, rng = folder / "draft.hdf5", np.random.default_rng(0)
    parameters = {"Omega_m": 0.3, "sigma_8": 0.8} | dict.fromkeys(("A_SN1", "A_AGN1", "A_SN2", "A_AGN2"), 1.0)
    species = run_box(Hypercube(particles=SIDE), parameters, rng)
    write_species(
        draft, "benchmark", Frame(BOX, 1, 1, 0.6711, 0.3), 0.251 * 2.775e11 * (BOX / SIDE) ** 3, species
    )
    with h5py.File(draft, "r+") as file:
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
    draft.rename(folder / "snapshot.hdf5")


def ours(folder, variant):
    seconds = command_seconds("maps", folder / "snapshot.hdf5", "-o", folder / "maps")
    return seconds, np.load(folder / "maps/Mcdm.npy")[0].astype(float)


def peer(folder, variant):
    from MAS_library import projected_voronoi
    from scipy.spatial import cKDTree

    with h5py.File(folder / "snapshot.hdf5") as file:
        positions, header = file["PartType1/Coordinates"][:] / 1e3 % BOX, dict(file["Header"].attrs)
    slab, counts = positions[positions[:, 0] < BOX / 5], header["NumPart_Total"].astype(int)
    building, tree = timed(lambda: cKDTree(positions, boxsize=BOX, balanced_tree=False))
    searching, (radii, _) = timed(lambda: tree.query(slab, [32], workers=CORES))
    image, masses = np.zeros((SIDE, SIDE)), np.full(len(slab), header["MassTable"][1] * 1e10, np.float32)
    arrays = np.ascontiguousarray(slab[:, 1:], np.float32), masses, radii[:, 0].astype(np.float32)
    projecting, _ = timed(projected_voronoi, image, *arrays, 0.0, 0.0, BOX, 1000, 20, True, False)
    search = (building / len(positions) / CORES + searching / len(slab)) * counts[:2].sum()
    sums = 3 * projecting / len(slab) / CORES * sum(counts[kind] * number for kind, number in SUMS.items())
    return search + sums, image * (SIDE / BOX) ** 2


def limit(folder, variant):
    return reading([folder / "snapshot.hdf5"])
