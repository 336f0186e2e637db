"""The built-in N-body against pysco-nbody, from the same 2LPT particles at a = 0.05 to z = 0.

Both have 128^3 particles in 64 Mpc/h and a mesh of 256^3, as the default boxes have for their size. darkmap takes
40 steps. The output is the rms error of P(k) up to 3 h/Mpc, against a run with a finer mesh and twice the
steps. Each setting of the peer is timed after its kernels have compiled. The fastest that is as accurate as darkmap
counts or, if there is none, the most accurate.
"""

import ast
import os

import numpy as np
from limits import computing
from timing import CORES, timed

TITLE, TOLERANCE, OLD_PYTHON, OUTPUT_IS_ERROR = "N-body, 128^3 particles", None, True, True
BOX, PARTICLES, MESH, STEPS, START, OMEGA_M = 64.0, 128, 256, 40, 0.05, 0.3089
# The growth of the scale factor in a step, in per cent, and the points of the gradient's stencil.
PEER_SETTINGS = tuple({"PYSCO": repr(setting)} for setting in ((8, 5), (4, 5)))


def evolved(folder, mesh, steps):
    from darkmap.simulate.nbody import evolve

    positions, momenta = np.load(folder / "start.npy")
    times = np.linspace(START, 1, steps + 1)
    return timed(lambda: evolve(positions, momenta, BOX, mesh=mesh, times=times, omega_m=OMEGA_M))[
        0
    ], positions


def power(positions):
    """Return P(k) by nearest grid point, whose window is the same for every run."""
    cells = (positions * (MESH / BOX)).astype(int) % MESH
    counts = np.bincount(cells @ (MESH**2, MESH, 1), minlength=MESH**3).reshape((MESH,) * 3)
    x, y, z = np.ix_(*[np.fft.fftfreq(MESH, BOX / MESH / (2 * np.pi)) ** 2] * 3)
    k, edges = np.sqrt(x + y + z[..., : MESH // 2 + 1]), np.geomspace(0.09, 3, 9)
    return np.histogram(k, edges, weights=np.abs(np.fft.rfftn(counts)) ** 2)[0]


def prepare(folder, variant):
    from darkmap.simulate.cosmology import matter_power
    from darkmap.simulate.initial import linear_modes, second_order_start
    from darkmap.simulate.settings import Cosmology

    if not (folder / "reference.npy").exists():
        modes = linear_modes(matter_power(Cosmology()), PARTICLES, BOX, np.random.default_rng(1))
        np.save(folder / "start.npy", second_order_start(modes, BOX, START, OMEGA_M))
        np.save(folder / "reference.npy", power(evolved(folder, 3 * MESH // 2, 2 * STEPS)[1]))


def error(folder, positions):
    return np.sqrt(np.mean((power(positions) / np.load(folder / "reference.npy") - 1) ** 2))


def ours(folder, variant):
    evolved(folder, 32, 1)
    seconds, positions = evolved(folder, MESH, STEPS)
    return seconds, error(folder, positions)


def peer(folder, variant):
    import pysco  # noqa: I001  (which puts its modules on the path)
    import initial_conditions
    import iostream
    import utils

    growth, stencil = ast.literal_eval(os.environ["PYSCO"])
    start, last = np.load(folder / "start.npy") / np.float32(BOX), []
    utils.periodic_wrap(start[0])
    initial_conditions.generate = lambda *_: tuple(start.copy())
    iostream.write_snapshot_particles = lambda positions, *_: last.append(positions)
    settings = {
        "theory": "newton",
        "H0": 67.74,
        "Om_m": OMEGA_M,
        "T_cmb": 0,
        "N_eff": 3.044,
        "w0": -1,
        "wa": 0,
    }
    settings |= {"boxlen": BOX, "npart": PARTICLES**3, "z_start": 1 / START - 1, "z_out": "[0]"}
    settings |= {"base": str(folder), "save_power_spectrum": "no", "verbose": 0, "nthreads": CORES}
    settings |= {
        "integrator": "leapfrog",
        "mass_scheme": "CIC",
        "linear_newton_solver": "fft",
        "n_reorder": 1000,
    }
    settings |= {"Courant_factor": 1000, "max_aexp_stepping": growth, "gradient_stencil_order": stencil}
    pysco.run(settings | {"ncoarse": 4, "z_out": "[15]"})
    return timed(pysco.run, settings | {"ncoarse": MESH.bit_length() - 1})[0], error(folder, last[-1] * BOX)


def limit(folder, variant):
    return computing(2 * (STEPS + 1) * 2.5 * MESH**3 * np.log2(MESH**3))
