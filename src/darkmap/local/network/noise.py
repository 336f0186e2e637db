"""The random inputs from which the generator makes one posterior sample."""

import math

import numpy as np

from darkmap.fields.cubes import SYMMETRIES, gather, scatter, smooth
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.tuning import NoiseTuning

BANKED = 32  # sets of fields in a `NoiseBank`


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
    """Return Gaussian `fields` of deviation `spread`, unit `grain`, and the densities of the galaxies' `haloes`."""
    fields = _fields(cells, side, tuning, rng, spread)
    haloes = np.zeros(noise_shapes(cells, tuning)["haloes"], np.float32)
    _add_haloes(haloes, grouped, fields, side, tuning, rng, spread)
    return {"haloes": haloes, "grain": _white((cells,) * 3, rng), "fields": fields}


class NoiseBank:
    """`draw_noise` for training. The Gaussian fields are drawn once, and reused in random orientations."""

    def __init__(self, cells: int, side: float, tuning: NoiseTuning, rng: np.random.Generator) -> None:
        self.side, self.tuning, self.shape = side, tuning, noise_shapes(cells, tuning)["haloes"]
        self.fields = [_fields(cells, side, tuning, rng, 1.0) for _ in range(BANKED)]
        self.grain = _white((BANKED * cells, cells, cells), rng)
        self.views = [
            one for one in SYMMETRIES if one.axes[2] == 2 and one.signs[2] == 1
        ]  # which copy fastest

    def __call__(
        self, grouped: GroupedGalaxies, draws: int, rng: np.random.Generator
    ) -> dict[str, np.ndarray]:
        """Return so many draws, along a first axis."""
        cells, haloes = self.shape[-1], np.zeros((draws, *self.shape), np.float32)
        views = rng.integers(len(self.views), size=draws)
        chosen = zip(rng.permutation(BANKED), views)
        fields = np.stack([self.views[view].of_cube(self.fields[index]) for index, view in chosen])
        for cubes, smooth_noise in zip(haloes, fields):
            _add_haloes(cubes, grouped, smooth_noise, self.side, self.tuning, rng, 1.0)
        first = rng.integers(len(self.grain) - draws * cells)
        grain = self.grain[first : first + draws * cells].reshape(draws, cells, cells, cells)
        return {"haloes": haloes, "grain": grain, "fields": fields}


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
    shared = gather(coherent, side, grouped.direction * grouped.distance[:, None])[:, 0]
    own, heavier = spread * rng.standard_normal((2, len(shared)))
    distance = (grouped.distance + grouped.error * (share**0.5 * shared + (1 - share) ** 0.5 * own))[group]
    towards = grouped.direction.take(group, axis=0)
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
