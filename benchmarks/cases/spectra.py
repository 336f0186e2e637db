"""xi(r) and P(k) of a 128^3 cube, against Pylians' Xi and Pk. Both sides share the cubes among the cores.

Pylians takes the cube as periodic, where darkmap allows for its edges, so they agree only in the mean over cubes.
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from limits import computing
from scipy.ndimage import gaussian_filter
from timing import CORES, timed

TITLE, TOLERANCE, OLD_PYTHON = "xi(r) and P(k) of a 128^3 cube", 0.05, True
CELLS, SIDE, CUBES = 128, 40.0, 16
RADII, WAVENUMBERS = np.array([2, 3]) * SIDE / CELLS, np.array([1.0, 2.0])  # that are compared


def prepare(folder, variant):
    noise = np.random.default_rng(0).standard_normal((CUBES, *(CELLS,) * 3), np.float32)
    np.save(folder / "cubes.npy", 10 * gaussian_filter(noise, (0, 1.5, 1.5, 1.5), mode="wrap"))


def compared(r, xi, k, power):
    return np.r_[np.interp(RADII, r, xi), np.exp(np.interp(WAVENUMBERS**2, k**2, np.log(power)))]


def ours(folder, variant):
    from darkmap.fields.spectra import SphereSpectra
    from darkmap.local.statistics.correlation import correlations
    from darkmap.threads import each

    spectra, densities = SphereSpectra(CELLS, SIDE), np.load(folder / "cubes.npy") + 1

    def both(density):
        xi, modes = correlations(density, SIDE / CELLS), spectra.modes(density - 1)
        return compared(np.arange(len(xi)) * SIDE / CELLS, xi, spectra.k, spectra.power(modes, modes))

    both(densities[0])
    seconds, found = timed(lambda: each(both, densities))
    return seconds / CUBES, np.mean(found, axis=0)


def peer_both(index):
    from Pk_library import Pk, Xi

    xi, power = Xi(contrasts[index], SIDE, "None", 0, 1), Pk(contrasts[index], SIDE, 0, "None", 1, False)
    return compared(xi.r3D, xi.xi[:, 0], power.k3D, power.Pk[:, 0])


def peer(folder, variant):
    global contrasts  # which the processes inherit
    contrasts = np.load(folder / "cubes.npy")
    peer_both(0)
    with ProcessPoolExecutor(CORES) as workers:
        seconds, found = timed(lambda: list(workers.map(peer_both, range(CUBES))))
    return seconds / CUBES, np.mean(found, axis=0)


def limit(folder, variant):
    return computing(
        sum(2.5 * side**3 * np.log2(side**3) for side in (CELLS, CELLS * 5 // 4))
    )  # two real FFTs
