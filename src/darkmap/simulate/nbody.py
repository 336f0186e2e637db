"""Particle-mesh gravity, with FastPM steps that keep linear growth exact at any step size."""

from collections.abc import Callable

import numba
import numpy as np

from darkmap.fields.assignment import deposit
from darkmap.fields.interpolation import straddle, wrap
from darkmap.fields.spectra import squared_wavenumbers, to_field, to_modes, wavevectors
from darkmap.progress import progress
from darkmap.simulate.cosmology import growth, growth_momentum
from darkmap.simulate.initial import second_order_start
from darkmap.threads import over_items

START = 0.05  # scale factor


def run_to_present(
    modes: np.ndarray, box: float, mesh: int, steps: int, omega_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and velocities at z = 0 of particles that start from a linear field."""
    positions, momenta = second_order_start(modes, box, START, omega_m)
    evolve(positions, momenta, box, mesh=mesh, times=np.linspace(START, 1, steps + 1), omega_m=omega_m)
    return positions, 100 * momenta


def evolve(
    positions: np.ndarray,
    momenta: np.ndarray,
    box: float,
    *,
    mesh: int,
    times: np.ndarray,
    omega_m: float,
    source: Callable[[int, np.ndarray], np.ndarray] = lambda _, counts: to_modes(counts),
) -> None:
    """Advance particles in place through the scale factors `times`, by kick, drift, kick.

    Momenta are a^2 (dx/dt) / H0 in Mpc/h, so 100 times them is km/s at a = 1. Positions end in [0, box).
    `source` turns the step and the particles in each cell into the modes of what attracts them.
    """
    # The two half kicks around each force evaluation are one kick between these times.
    halfway = [times[0], *(times[1:] + times[:-1]) / 2, times[-1]]
    momentum = [growth_momentum(a, omega_m) for a in halfway]
    size = [growth(a, omega_m) for a in (*times, times[-1])]
    green = _green_function(mesh, box) * (mesh**3 / len(positions))
    field = np.empty((mesh,) * 3, np.float32)
    for step in progress(range(len(times)), "N-body steps", len(times)):
        field[...] = 0
        deposit(field, positions, box)
        modes = source(step, field)
        del field
        modes *= green
        field = to_field(modes)
        del modes
        kick = (momentum[step + 1] - momentum[step]) / size[step]
        drift = (size[step + 1] - size[step]) / momentum[step + 1]
        over_items(_kick_and_drift, len(positions), positions, momenta, field, box, kick, drift)


def _green_function(mesh: int, box: float) -> np.ndarray:
    """Return -1 / k^2 over the cloud-in-cell windows of the deposit and of the read-out."""
    k = wavevectors(mesh, box)
    k_squared = squared_wavenumbers(mesh, box)
    k_squared[0, 0, 0] = np.inf
    for component in k:
        k_squared *= np.sinc(component * (box / mesh / (2 * np.pi))) ** 4
    return -1 / k_squared


@numba.njit(cache=True, nogil=True, fastmath=True)
def _kick_and_drift(
    start: int,
    stop: int,
    positions: np.ndarray,
    momenta: np.ndarray,
    potential: np.ndarray,
    box: float,
    kick: float,
    drift: float,
) -> None:
    cells = len(potential)
    scale = cells / box
    for p in range(start, stop):
        i0, i1, x = straddle(positions[p, 0] * scale, cells)
        j0, j1, y = straddle(positions[p, 1] * scale, cells)
        k0, k1, z = straddle(positions[p, 2] * scale, cells)
        xs, ys, zs = _line(i0, i1, cells), _line(j0, j1, cells), _line(k0, k1, cells)
        gx = gy = gz = 0.0
        for a in range(2):
            for b in range(2):
                for c in range(2):
                    i, j, k = xs[a + 1], ys[b + 1], zs[c + 1]
                    weight = (x if a else 1 - x) * (y if b else 1 - y) * (z if c else 1 - z)
                    gx += weight * (potential[xs[a + 2], j, k] - potential[xs[a], j, k])
                    gy += weight * (potential[i, ys[b + 2], k] - potential[i, ys[b], k])
                    gz += weight * (potential[i, j, zs[c + 2]] - potential[i, j, zs[c]])
        for axis, difference in enumerate((gx, gy, gz)):
            momenta[p, axis] -= kick * difference * scale / 2
            moved = positions[p, axis] + drift * momenta[p, axis]
            wrapped = np.float32(moved - box * np.floor(moved / box))
            positions[p, axis] = wrapped if wrapped < box else 0


@numba.njit(inline="always")
def _line(first: int, second: int, cells: int) -> tuple[np.uint64, ...]:
    before, after = wrap(first - 1, cells), wrap(second + 1, cells)
    return np.uint64(before), np.uint64(first), np.uint64(second), np.uint64(after)
