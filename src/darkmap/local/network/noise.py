"""The random inputs from which the generator makes one posterior sample."""

import math

import numpy as np

from darkmap.fields.cubes import gather, scatter, smooth
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.tuning import NoiseTuning


def noise_shapes(cells: int, tuning: NoiseTuning) -> dict[str, tuple[int, ...]]:
    """Return the shapes of what `draw_noise` returns."""
    return {
        "haloes": (len(tuning.halo_sizes), cells, cells, cells),
        "grain": (cells,) * 3,
        "fields": (*(cells // 2,) * 3, len(tuning.scales)),
    }


def draw_noise(
    grouped: GroupedGalaxies,
    cells: int,
    side: float,
    tuning: NoiseTuning,
    rng: np.random.Generator,
    spread: float = 1.0,
) -> dict[str, np.ndarray]:
    """Return Gaussian `fields` of deviation `spread`, unit `grain`, and the densities of the galaxies' `haloes`.

    Each group has a distance and a mass drawn from their errors, and is as deep as it is wide.
    """
    half, seen, group = cells // 2, grouped.galaxies, grouped.group
    white = spread * _white((len(tuning.scales), half, half, half), rng)
    fields = np.stack(
        [_unit_smooth(cube, scale * half / side) for cube, scale in zip(white, tuning.scales)], axis=-1
    )
    coherent, share = fields[..., [tuning.scales.index(tuning.coherent_scale)]], tuning.coherent_share
    shared = gather(coherent, side, grouped.direction * grouped.distance[:, None])[:, 0]
    own, heavier = spread * rng.standard_normal((2, len(shared)))
    distance = grouped.distance + grouped.error * (share**0.5 * shared + (1 - share) ** 0.5 * own)
    centre = (grouped.direction * np.abs(distance)[:, None])[group]
    across = np.linalg.norm(seen.direction - grouped.direction[group], axis=1) * seen.distance
    depth = across * rng.standard_normal(len(seen)) / 2**0.5
    offset = seen.direction * np.abs(distance[group] + depth)[:, None] - centre
    density = (
        grouped.halo_mass
        * np.exp(tuning.mass_scatter * heavier)[group]
        * (cells / side) ** 3
        / tuning.matter_density
    )
    haloes = np.zeros((len(tuning.halo_sizes), cells, cells, cells), np.float32)
    for cube, size in zip(haloes, tuning.halo_sizes):
        scatter(cube, side, centre + size * offset, density / len(tuning.halo_sizes), True)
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
