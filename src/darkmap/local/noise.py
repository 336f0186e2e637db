"""The random inputs from which the generator makes one posterior sample."""

import numpy as np

from darkmap.fields.cubes import gather, scatter, smooth
from darkmap.local.placement import Placed

SCALES = (0.0, 0.6, 0.9, 1.3, 2.0, 3.0, 4.5, 8.0)  # Mpc/h, by which each field of white noise is smoothed
COHERENT_SCALE, COHERENT_SHARE = SCALES.index(3.0), 0.5  # neighbouring groups share this much of their error
MEAN_DENSITY = 0.086  # of matter, in 1e12 Msun/h for each (Mpc/h)^3; the network corrects its scale


def noise_shapes(cells: int) -> dict[str, tuple[int, ...]]:
    """Return the shapes of what `draw_noise` returns."""
    return {"haloes": (cells,) * 3, "grain": (cells,) * 3, "fields": (*(cells // 2,) * 3, len(SCALES))}


def draw_noise(placed: Placed, cells: int, side: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return Gaussian `fields` and `grain` of unit variance, and the density of the galaxies' `haloes`.

    Each group is at a distance drawn from its error, and is as deep as it is wide.
    """
    half = cells // 2
    white = rng.standard_normal((len(SCALES), half, half, half), np.float32)
    fields = np.stack(
        [_unit_smooth(cube, scale * half / side) for cube, scale in zip(white, SCALES)], axis=-1
    )
    seen, group = placed.galaxies, placed.group
    shared = gather(fields[..., [COHERENT_SCALE]], side, placed.direction * placed.distance[:, None])[:, 0]
    deviate = COHERENT_SHARE**0.5 * shared + (1 - COHERENT_SHARE) ** 0.5 * rng.standard_normal(len(shared))
    across = np.linalg.norm(seen.direction - placed.direction[group], axis=1) * seen.distance
    depth = across * rng.standard_normal(len(seen)) / 2**0.5
    distance = np.abs(seen.distance + (placed.error * deviate)[group] + depth)
    haloes = np.zeros((cells,) * 3, np.float32)
    density = placed.halo_mass * (cells / side) ** 3 / MEAN_DENSITY
    scatter(haloes, side, seen.direction * distance[:, None], density, True)
    return {"haloes": haloes, "grain": rng.standard_normal(haloes.shape, np.float32), "fields": fields}


def _unit_smooth(white: np.ndarray, sigma: float) -> np.ndarray:
    return smooth(white, sigma, norm=2) if sigma else white
