"""The one path from galaxies, mock or real, to the network's input."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from darkmap.fields.cubes import convergence, gather, scatter, smooth, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.placement import Placed, Placer
from darkmap.local.settings import Method
from darkmap.local.sightings import Sightings
from darkmap.local.survey import Survey

SPREAD = ndtri((np.arange(6) + 0.5) / 6)  # equally likely deviates, which lay a galaxy along its error bar
GAIN = 4.0
SIMULATION_H = 0.6774  # the stellar mass channel is in Msun
GALAXY_DENSITY, MASS_DENSITY = 0.1, 0.05  # typical, in each (Mpc/h)^3; the mass in 1e12 Msun/h
COUNT_SCALES, MASS_SCALES = (1.0, 2.0, 4.0), (1.5, 3.0)  # Mpc/h
SMOOTH_NAMES = (
    *(f"flow_{axis}" for axis in "xyz"),
    "radial_flow",
    "convergence",
    "mask",
    "completeness",
    *(f"counts_{scale:g}" for scale in COUNT_SCALES),
    *(f"mass_{scale:g}" for scale in MASS_SCALES),
)


@dataclass(frozen=True)
class Encoded:
    """A catalogue as a network reads it."""

    arrays: dict[str, np.ndarray]
    """With the channel last: `galaxies` at full resolution and, with `inputs.quality`, `smooth` at half."""
    placed: Placed | None


class Channels:
    """Turns sightings into arrays of the given `shapes`. Voxels without galaxies are 0."""

    def __init__(self, method: Method, survey: Survey | None, side: float | None = None) -> None:
        """`side` is the cube's true side, where the box is no multiple of the voxel."""
        self.method, self.side = method, side or method.cube.side
        inputs, cells = method.inputs, method.cube.cells
        self.names: list[str] = [inputs.tracer]
        if inputs.quality:
            self.names += ["spread", "precision", "halo_mass"]
        self.names += ["velocity"] * inputs.velocities
        self.shapes = {"galaxies": (cells, cells, cells, len(self.names))}
        self.placer = Placer(survey, method.targets, self.side, velocities=inputs.velocities)
        if inputs.quality:
            self.names += SMOOTH_NAMES
            self.shapes["smooth"] = (*(cells // 2,) * 3, len(SMOOTH_NAMES))
            self.centres = voxel_positions(cells // 2, self.side)
            radius = np.linalg.norm(self.centres, axis=-1)
            self.outward = (self.centres / radius[..., None]).astype(np.float32)
            self.visible = off_plane(self.outward, method.targets.latitude).astype(np.float32)
            self.listed = self.visible * self.placer.share(radius, self.outward).astype(np.float32)

    def __call__(self, sightings: Sightings) -> Encoded:
        """Apply the cuts, and fill the arrays."""
        arrays = {"galaxies": np.zeros(self.shapes["galaxies"], np.float32)}
        placed = self.placer(sightings) if self.method.inputs.quality else None
        if placed:
            fields = self._placed_fields(placed)
            arrays["smooth"] = np.stack(list(self._smooth_fields(placed)), axis=-1, dtype=np.float32)
        else:
            fields = self._measured_fields(sightings.selected(self.method.targets, self.side))
        for channel, cube in enumerate(fields):
            arrays["galaxies"][..., channel] = cube
        return Encoded(arrays, placed)

    def _summed(self, points: np.ndarray, weights: np.ndarray | float, shrink: int = 1) -> np.ndarray:
        cube = np.zeros((self.method.cube.cells // shrink,) * 3, np.float32)
        weights = np.broadcast_to(weights, points.shape[:-1]).astype(float).ravel()
        scatter(cube, self.side, points.reshape(-1, 3), weights, self.method.inputs.scheme == "cic")
        return cube

    def _stellar_mass(self, seen: Sightings) -> np.ndarray:
        return np.log10(1 + self._summed(seen.position, seen.stellar_mass / SIMULATION_H))

    def _measured_fields(self, seen: Sightings) -> Iterator[np.ndarray]:
        """Yield the paper's channels, for galaxies at their measured distances."""
        inputs, counts = self.method.inputs, self._summed(seen.position, 1.0)
        yield self._stellar_mass(seen) if inputs.tracer == "stellar_mass" else counts
        if inputs.velocities:
            total = self._summed(seen.position, seen.peculiar_velocity / inputs.velocity_unit)
            yield np.divide(total, counts, out=total, where=counts > 0)

    def _placed_fields(self, placed: Placed) -> Iterator[np.ndarray]:
        inputs, seen, error = self.method.inputs, placed.galaxies, placed.error[placed.group]
        position, weight = seen.position, self.placer.share(seen.distance, seen.direction) ** -0.5

        def compressed(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.log(1 + GAIN * self._summed(points, weights))

        yield self._stellar_mass(seen) if inputs.tracer == "stellar_mass" else compressed(position, weight)
        along = np.abs(seen.distance + error * SPREAD[:, None])
        yield compressed(along[..., None] * seen.direction, weight / len(SPREAD))
        yield compressed(position, 1 / (1 + (2 * error) ** 2))
        yield compressed(position, placed.halo_mass)
        if inputs.velocities:
            flow = np.einsum("ij,ij->i", gather(placed.flow, self.side, position), seen.direction)
            residual = (seen.velocity - HUBBLE * seen.distance - flow) / inputs.velocity_unit
            speeds = self._summed(position, GAIN * np.abs(residual))
            yield np.arcsinh(speeds, out=speeds, where=speeds > 0)

    def _smooth_fields(self, placed: Placed) -> Iterator[np.ndarray]:
        """Yield the channels of `SMOOTH_NAMES`."""
        seen, voxel = placed.galaxies, self.side / len(self.centres)
        flow = gather(placed.flow, self.side, self.centres.reshape(-1, 3)).reshape(self.centres.shape)
        yield from np.moveaxis(flow, -1, 0) / self.method.inputs.velocity_unit
        yield np.einsum("...i,...i", flow, self.outward) / self.method.inputs.velocity_unit
        yield convergence(np.moveaxis(flow, -1, 0)) / (voxel * HUBBLE / 3)
        yield 1 - self.visible
        yield self.listed
        tracers = (
            (1 / GALAXY_DENSITY, self.listed, COUNT_SCALES),
            (placed.halo_mass / MASS_DENSITY, self.visible, MASS_SCALES),
        )
        for weights, expected, scales in tracers:
            both = np.stack([self._summed(seen.position, weights / voxel**3, 2), expected])
            for scale in scales:
                found, wanted = smooth(both, scale / voxel)
                prior = 0.3 / scale**3  # where nothing could be seen, the ratio tends to 1
                yield np.log((found + prior * 0.5 + 0.02 * wanted) / (wanted + prior * 0.5)) / 2
