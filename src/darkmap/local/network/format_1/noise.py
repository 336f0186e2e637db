"""The random inputs from which the generator makes one posterior sample."""

import math

import numpy as np

from darkmap.fields.cubes import gather, scatter, smooth
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.network.format_1.card import NoiseTuning


def draw_noise(
    grouped: GroupedGalaxies,
    cells: int,
    side: float,
    tuning: NoiseTuning,
    rng: np.random.Generator,
    spread: float,
) -> dict[str, np.ndarray]:
    """Return Gaussian `fields` of deviation `spread`, unit `grain`, and the densities of the galaxies' `haloes`."""
    fields = _fields(cells, side, tuning, rng, spread)
    haloes = np.zeros((len(tuning.halo_sizes), cells, cells, cells), np.float32)
    _add_haloes(haloes, grouped, fields, side, tuning, rng, spread)
    return {"haloes": haloes, "grain": _white((cells,) * 3, rng), "fields": fields}


def _fields(
    cells: int, side: float, tuning: NoiseTuning, rng: np.random.Generator, spread: float
) -> np.ndarray:
    half = cells // 2
    white = spread * _white((len(tuning.scales), half, half, half), rng)
    scaled = (
        smooth(cube, scale * half / side, norm=2) if scale else cube
        for cube, scale in zip(white, tuning.scales)
    )
    return np.stack(list(scaled), axis=-1)


def _add_haloes(
    haloes: np.ndarray,
    grouped: GroupedGalaxies,
    fields: np.ndarray,
    side: float,
    tuning: NoiseTuning,
    rng: np.random.Generator,
    spread: float,
) -> None:
    """Each group has a distance and a mass drawn from their errors, and is as deep as it is wide."""
    seen, group, share = grouped.galaxies, grouped.group, tuning.coherent_share
    coherent = fields[..., tuning.scales.index(tuning.coherent_scale), None]
    shared = gather(coherent, side, grouped.position)[:, 0]
    own, heavier = spread * rng.standard_normal((2, len(shared)))
    distance = (grouped.distance + grouped.error * (share**0.5 * shared + (1 - share) ** 0.5 * own))[group]
    towards = grouped.groups.direction.take(group, axis=0)
    centre, apart = towards * np.abs(distance)[:, None], seen.direction - towards
    depth = np.sqrt(np.einsum("ij,ij->i", apart, apart) / 2) * seen.distance * rng.standard_normal(len(seen))
    offset = seen.direction * np.abs(distance + depth)[:, None] - centre
    density = grouped.halo_mass * np.exp(tuning.mass_scatter * heavier)[group]
    density *= (haloes.shape[-1] / side) ** 3 / tuning.matter_density / len(haloes)
    for cube, size in zip(haloes, tuning.halo_sizes):
        scatter(cube, side, centre + size * offset, density, True)


def _white(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return unit Gaussian noise by Box and Muller's method, which is vectorised and twice as fast as NumPy's."""
    radius, angle = pairs = rng.random((2, math.prod(shape) // 2), np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - radius)), angle * np.float32(2 * np.pi)
    np.cos(angle, out=pairs[0])
    np.sin(angle, out=pairs[1])
    pairs *= radius
    return pairs.reshape(shape)
