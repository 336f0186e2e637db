"""The random inputs from which the generator makes one posterior sample."""

import math

import numpy as np

from darkmap.fields.cubes import gather, scatter, smooth
from darkmap.local.placement import Placed

SCALES = (0.0, 0.6, 0.9, 1.3, 2.0, 3.0, 4.5, 8.0)  # Mpc/h, by which each field of white noise is smoothed
COHERENT_SCALE, COHERENT_SHARE = SCALES.index(3.0), 0.5  # neighbouring groups share this much of their error
MASS_SCATTER = 0.35  # of the natural logarithm of a group's mass
SIZES = (1.0, 0.4)  # each group is laid down at these shares of its extent, which the generator mixes
MEAN_DENSITY = 0.086  # of matter, in 1e12 Msun/h for each (Mpc/h)^3; the network corrects its scale


def noise_shapes(cells: int) -> dict[str, tuple[int, ...]]:
    """Return the shapes of what `draw_noise` returns."""
    return {
        "haloes": (len(SIZES), cells, cells, cells),
        "grain": (cells,) * 3,
        "fields": (*(cells // 2,) * 3, len(SCALES)),
    }


def draw_noise(
    placed: Placed, cells: int, side: float, rng: np.random.Generator, spread: float = 1.0
) -> dict[str, np.ndarray]:
    """Return Gaussian `fields` of deviation `spread`, unit `grain`, and the densities of the galaxies' `haloes`.

    Each group has a distance and a mass drawn from their errors, and is as deep as it is wide.
    """
    half, seen, group = cells // 2, placed.galaxies, placed.group
    white = spread * _white((len(SCALES), half, half, half), rng)
    fields = np.stack(
        [_unit_smooth(cube, scale * half / side) for cube, scale in zip(white, SCALES)], axis=-1
    )
    shared = gather(fields[..., [COHERENT_SCALE]], side, placed.direction * placed.distance[:, None])[:, 0]
    own, heavier = spread * rng.standard_normal((2, len(shared)))
    distance = placed.distance + placed.error * (
        COHERENT_SHARE**0.5 * shared + (1 - COHERENT_SHARE) ** 0.5 * own
    )
    centre = (placed.direction * np.abs(distance)[:, None])[group]
    across = np.linalg.norm(seen.direction - placed.direction[group], axis=1) * seen.distance
    depth = across * rng.standard_normal(len(seen)) / 2**0.5
    offset = seen.direction * np.abs(distance[group] + depth)[:, None] - centre
    density = placed.halo_mass * np.exp(MASS_SCATTER * heavier)[group] * (cells / side) ** 3 / MEAN_DENSITY
    haloes = np.zeros((len(SIZES), cells, cells, cells), np.float32)
    for cube, size in zip(haloes, SIZES):
        scatter(cube, side, centre + size * offset, density / len(SIZES), True)
    return {"haloes": haloes, "grain": _white((cells,) * 3, rng), "fields": fields}


def _white(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return unit Gaussian noise by Box and Muller's method, which is vectorised and twice as fast as NumPy's."""
    radius, angle = pairs = rng.random((2, math.prod(shape) // 2), np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - radius)), angle * np.float32(2 * np.pi)
    np.cos(angle, out=pairs[0])
    np.sin(angle, out=pairs[1])
    pairs *= radius
    return pairs.reshape(shape)


def _unit_smooth(white: np.ndarray, sigma: float) -> np.ndarray:
    return smooth(white, sigma, norm=2) if sigma else white
