"""The surroundings of objects in each posterior sample: smoothed densities, the cosmic web, and D and J factors."""

from collections.abc import Callable, Sequence

import numpy as np

from darkmap.fields.nested import (
    Cubes,
    blended,
    cone_rays,
    ray_integrals,
    smoothed_at,
)
from darkmap.fields.tides import tidal_tensors
from darkmap.local.environment import Environment, smoothed_name
from darkmap.local.maps.folder import MapFolder
from darkmap.local.maps.posterior import integral_units
from darkmap.local.settings import Sky
from darkmap.threads import each, in_blocks

WEB_THRESHOLD = 0.2  # of the tidal tensor's eigenvalues (Forero-Romero et al. 2009)
MOST_RAYS = 4096  # that are followed at once
FORMAT_1_H = 0.6774  # of the training box, which its maps do not record


def in_samples(asked: Environment, found: MapFolder, places: np.ndarray) -> dict[str, np.ndarray]:
    """Return each quantity, indexed [sample, object]. So are the `places`, unless all samples share them."""
    asks: dict[tuple[str, ...], Callable[[Cubes, np.ndarray], Sequence[np.ndarray]]] = {}
    if asked.smoothing:
        names = tuple(smoothed_name(scale) for scale in asked.smoothing)
        asks[names] = lambda cubes, points: [smoothed_at(cubes, points, scale) for scale in asked.smoothing]
    if web := asked.web:
        asks["web",] = lambda cubes, points: [
            np.sum(
                np.linalg.eigvalsh(tidal_tensors(cubes, points, web)) > WEB_THRESHOLD,
                axis=1,
                dtype=np.int8,
            )
        ]
    if asked.aperture:
        units = integral_units(found.omega_m, found.directory.get("simulation_h", FORMAT_1_H))
        angle = np.radians(asked.aperture)
        asks["d_factor", "j_factor"] = lambda cubes, points: list((units * _factors(cubes, points, angle)).T)

    def of_sample(index: int) -> dict[str, np.ndarray]:
        cubes, points = found.densities(index), places[index % len(places)]
        return {name: one for names, ask in asks.items() for name, one in zip(names, ask(cubes, points))}

    drawn = each(of_sample, range(found.sample_count or 1))
    return {name: np.stack([one[name] for one in drawn]) for name in drawn[0]}


def hosting_places(found: MapFolder, direction: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Return where galaxies lie in each sample, given equally likely `distances` along their sight lines.

    A galaxy lies where a sample has more matter than is expected there, which leaves its posterior as it was.
    """
    points = direction[:, None] * distances[..., None]
    if not found.samples:
        return points[None, :, distances.shape[1] // 2]

    def along(cubes: Cubes) -> np.ndarray:
        return blended([(side, cube[..., None]) for side, cube in cubes], points.reshape(-1, 3)).reshape(
            distances.shape
        )

    expected = along(found.densities()) + 1e-6

    def place(index: int) -> np.ndarray:
        below = np.cumsum((along(found.densities(index)) + 1e-6) / expected, axis=1)
        share = (index + 0.5) / found.sample_count
        return points[np.arange(len(points)), np.sum(below < share * below[:, -1:], axis=1)]

    return np.stack(each(place, range(found.sample_count)))


def _factors(densities: Cubes, points: np.ndarray, angle: float) -> np.ndarray:
    """Return the integrals of the density and its square through cones, which the observer's own place lacks."""
    powers = [(side, np.stack([cube, cube * cube], axis=-1)) for side, cube in densities]
    distance = np.linalg.norm(points, axis=1)
    rows, means = np.flatnonzero(distance), np.full((len(points), 2), np.nan)
    size = max(MOST_RAYS // cone_rays(np.eye(3)[:1], angle).shape[1], 1)
    for block in in_blocks(rows, size):
        rays = cone_rays(points[block] / distance[block, None], angle)
        integrals = ray_integrals(powers, rays.reshape(-1, 3), Sky().edges[0])
        means[block] = integrals.reshape(*rays.shape[:2], 2).mean(axis=1)
    return np.asarray(2 * np.pi * (1 - np.cos(angle)) * means)
