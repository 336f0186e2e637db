"""The one path from galaxies, mock or real, to the network's input."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from darkmap.fields.cubes import scatter, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.settings import Method
from darkmap.local.sightings import Sightings
from darkmap.local.survey import Survey

# The scatter of galaxies about the Hubble flow, used only to weigh a redshift against a distance.
VELOCITY_SCATTER = 300.0  # km/s
SPREAD = ndtri((np.arange(8) + 0.5) / 8)  # equally likely deviates, which lay a galaxy along its error bar
SPREAD_GAIN = 4.0
LEAST_COMPLETENESS = 0.02
SIMULATION_H = 0.6774  # the stellar mass channel is in Msun


class Channels:
    """Turns sightings into an array of shape (cells, cells, cells, len(names))."""

    def __init__(self, method: Method, survey: Survey | None, side: float | None = None) -> None:
        """`side` is the cube's true side, where the box is no multiple of the voxel."""
        self.method, self.survey = method, survey
        self.side = side or method.cube.side
        inputs, cells = method.inputs, method.cube.cells
        self.names = [inputs.tracer, *["velocity"] * inputs.velocities]
        if inputs.quality:
            self.names += ["spread", "precision"]
            self.names += ["redshift_space", "combined"] * inputs.velocities
            self.names += ["mask", "completeness"]
        self.shape = (cells, cells, cells, len(self.names))
        self.blank = np.zeros(self.shape, np.float32)
        if inputs.quality:
            position = voxel_positions(cells, self.side)
            radius = np.linalg.norm(position, axis=-1)
            visible = off_plane(position / radius[..., None], method.targets.latitude)
            self.blank[..., -2], self.blank[..., -1] = ~visible, visible * self._completeness(radius)

    def __call__(self, sightings: Sightings, out: np.ndarray | None = None) -> np.ndarray:
        """Apply the cuts, and fill `out` or a new array. Empty voxels are 0."""
        out = np.empty_like(self.blank) if out is None else out
        out[...] = self.blank
        seen = sightings.selected(self.method.targets, self.side)
        for channel, (voxels, values) in enumerate(self._fields(seen)):
            out.reshape(-1, len(self.names))[voxels, channel] = values
        return out

    def _fields(self, seen: Sightings) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each channel that depends on the galaxies, as the voxels that are filled and their values."""
        inputs = self.method.inputs

        def summed(distance: np.ndarray, weights: np.ndarray) -> np.ndarray:
            distance = distance.reshape(len(seen), distance[0].size if len(seen) else 1)
            points = (seen.direction[:, None] * distance[..., None]).reshape(-1, 3)
            shares = (np.asarray(weights, float)[:, None] * (distance > 0) / distance.shape[1]).ravel()
            cube = np.zeros(self.shape[:3], np.float32)
            scatter(cube, self.side, points, shares, inputs.scheme == "cic")
            return cube.ravel()

        def compressed(cube: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            voxels = np.flatnonzero(cube > 0)
            return voxels, np.log1p(SPREAD_GAIN * cube[voxels])

        counts = summed(seen.distance, np.ones(len(seen)))
        filled = np.flatnonzero(counts > 0)
        if inputs.tracer == "stellar_mass":
            yield filled, np.log10(1 + summed(seen.distance, seen.stellar_mass / SIMULATION_H)[filled])
        else:
            yield compressed(counts) if inputs.quality else (filled, counts[filled])
        if not inputs.quality:
            if inputs.velocities:
                total = summed(seen.distance, seen.peculiar_velocity / inputs.velocity_unit)
                yield filled, total[filled] / counts[filled]
            return

        error = seen.distance * seen.error * (np.log(10) / 5)  # Mpc/h
        trust = VELOCITY_SCATTER**2 / (VELOCITY_SCATTER**2 + (HUBBLE * error) ** 2)  # in the distance
        weight = self._completeness(seen.distance) ** -0.5
        if inputs.velocities:
            total = summed(seen.distance, trust * seen.peculiar_velocity / inputs.velocity_unit)
            yield filled, np.arcsinh(SPREAD_GAIN * total[filled])
        yield compressed(summed(seen.distance[:, None] + error[:, None] * SPREAD, weight))
        yield compressed(summed(seen.distance, 1 / (1 + error**2)))
        if inputs.velocities:
            by_redshift = seen.velocity / HUBBLE
            yield compressed(summed(by_redshift, weight))
            best = trust * seen.distance + (1 - trust) * by_redshift
            yield compressed(summed(best[:, None] + (error * np.sqrt(trust))[:, None] * SPREAD, weight))

    def _completeness(self, distance: np.ndarray) -> np.ndarray:
        if not self.survey:
            return np.ones_like(distance)
        return np.maximum(
            self.survey.completeness(distance, self.method.targets.magnitude), LEAST_COMPLETENESS
        )
