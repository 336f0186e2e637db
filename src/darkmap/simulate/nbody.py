"""Particle-mesh gravity, with FastPM steps that keep linear growth exact at any step size."""

from collections.abc import Callable

import numba
import numpy as np

from darkmap.fields.assignment import LOOKAHEAD, deposit
from darkmap.fields.interpolation import mix, straddle, wrap
from darkmap.fields.prefetch import prefetch
from darkmap.fields.spectra import squared_wavenumbers, to_field, to_modes, wavevectors
from darkmap.progress import progress
from darkmap.simulate.cosmology import growth, growth_momentum
from darkmap.simulate.initial import second_order_start
from darkmap.threads import each, over_items

Line = tuple[np.uint64, ...]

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
        each(lambda part: part.fill(0), np.array_split(field, 16))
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
    cells, flat = len(potential), potential.reshape(-1)
    scale, plane = cells / box, cells * cells
    for p in range(start, stop):
        ahead = min(p + LOOKAHEAD, stop - 1)
        soon = 0
        for axis in range(3):
            soon = soon * cells + int(positions[ahead, axis] * scale - 0.5)
        for a in range(-1, 3):
            for b in range(-1, 3):
                if 0 <= a < 2 or 0 <= b < 2:
                    prefetch(flat, soon + a * plane + b * cells)
        xs, x = _line(positions[p, 0] * scale, cells, plane)
        ys, y = _line(positions[p, 1] * scale, cells, cells)
        zs, z = _line(positions[p, 2] * scale, cells, 1)
        gx = _slope(flat, xs, ys, zs, x, y, z)
        gy = _slope(flat, ys, xs, zs, y, x, z)
        gz = _slope(flat, zs, xs, ys, z, x, y)
        for axis, difference in enumerate((gx, gy, gz)):
            momenta[p, axis] -= kick * difference * scale / 2
            moved = positions[p, axis] + drift * momenta[p, axis]
            wrapped = np.float32(moved - box * np.floor(moved / box))
            positions[p, axis] = wrapped if wrapped < box else 0


@numba.njit(inline="always")
def _line(coordinate: float, cells: int, stride: int) -> tuple[Line, np.float32]:
    """Return the offsets of the four cells around a coordinate, and the weight of the third."""
    first, second, share = straddle(coordinate, cells)
    before, after = wrap(first - 1, cells), wrap(second + 1, cells)
    return (
        np.uint64(before * stride),
        np.uint64(first * stride),
        np.uint64(second * stride),
        np.uint64(after * stride),
    ), np.float32(share)


@numba.njit(inline="always")
def _slope(
    flat: np.ndarray, along: Line, first: Line, second: Line, x: np.float32, y: np.float32, z: np.float32
) -> np.float32:
    """Interpolate the central difference along one axis."""

    def at(row: np.uint64) -> np.float32:
        low, high = flat[row + along[2]] - flat[row + along[0]], flat[row + along[3]] - flat[row + along[1]]
        return mix(low, high, x)

    near = mix(at(first[1] + second[1]), at(first[1] + second[2]), z)
    return mix(near, mix(at(first[2] + second[1]), at(first[2] + second[2]), z), y)
