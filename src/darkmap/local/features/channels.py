"""The one path from galaxies, mock or real, to the network's input channels.

To add a channel, enter it under a new name in `_full_resolution` or `_half_resolution`, and list that name in
`Encoding.default`. A stored model reads only the channels that its card names.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import numpy as np
from scipy.special import ndtri

from darkmap.fields.cubes import convergence, gather, reflected, scatter, smooth, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.features.group_distances import DistanceEstimator, GroupedGalaxies
from darkmap.local.settings import Method
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.selection_function import Survey
from darkmap.local.tuning import Tuning
from darkmap.settings import Settings

Makers = dict[str, Callable[[], np.ndarray]]  # by the name of the channel that each makes


class Encoding(Settings):
    """All that decides how a catalogue becomes a network's input. It is fixed when training starts."""

    settings: Method
    survey: Survey | None
    """None for exact mocks."""
    channels: dict[str, list[str]]
    """Of each input: `galaxies` at full resolution and, with `inputs.quality`, `smooth` at half."""
    tuning: Tuning

    @classmethod
    def default(cls, method: Method, survey: Survey | None) -> Self:
        """Return the encoding for a new training."""
        inputs, tuning = method.inputs, Tuning()
        quality = ["spread", "precision", "halo_mass"] * inputs.quality
        channels = {"galaxies": [inputs.tracer, *quality, *["velocity"] * inputs.velocities]}
        if inputs.quality:
            # The first three are the only vector. The network corrects them to make its flow.
            channels["smooth"] = [
                "flow_x",
                "flow_y",
                "flow_z",
                "radial_flow",
                "convergence",
                "mask",
                "completeness",
            ]
            channels["smooth"] += [f"counts_{scale:g}" for scale in tuning.channels.count_scales]
            channels["smooth"] += [f"mass_{scale:g}" for scale in tuning.channels.mass_scales]
        return cls(settings=method, survey=survey, channels=channels, tuning=tuning)


@dataclass(frozen=True)
class Encoded:
    """A catalogue as a network reads it."""

    arrays: dict[str, np.ndarray]
    """By input, with the channel last."""
    grouped: GroupedGalaxies | None

    def reflected(self, signs: tuple[int, ...]) -> Encoded:
        """Return the encoding of the same catalogue, reflected together with its mask along the axes of sign -1."""
        arrays = {key: reflected(array, signs, vectors=key == "smooth") for key, array in self.arrays.items()}
        return Encoded(arrays, self.grouped and self.grouped.reflected(signs))


class Channels:
    """Turns observed galaxies into arrays of the given `shapes`. Voxels without galaxies are 0."""

    def __init__(self, encoding: Encoding, side: float | None = None) -> None:
        """`side` is the cube's true side, where the box is no multiple of the voxel."""
        self.names, self.tuning, self.method = encoding.channels, encoding.tuning, encoding.settings
        self.side, cells, targets = side or self.method.cube.side, self.method.cube.cells, self.method.targets
        sizes = {"galaxies": cells, "smooth": cells // 2}
        self.shapes = {key: (*(sizes[key],) * 3, len(names)) for key, names in self.names.items()}
        self.estimator = DistanceEstimator(
            encoding.survey, targets, self.side, self.tuning, velocities=self.method.inputs.velocities
        )
        self.centres = voxel_positions(cells // 2, self.side)
        radius = np.linalg.norm(self.centres, axis=-1)
        self.outward = (self.centres / radius[..., None]).astype(np.float32)
        self.visible = off_plane(self.outward, targets.latitude).astype(np.float32)
        self.listed = self.visible * self.estimator.completeness(radius, self.outward).astype(np.float32)

    def __call__(self, observed: ObservedGalaxies) -> Encoded:
        """Apply the cuts, and fill the arrays."""
        if grouped := self.estimator(observed) if self.method.inputs.quality else None:
            makers = {"galaxies": self._full_resolution(grouped), "smooth": self._half_resolution(grouped)}
        else:
            makers = {"galaxies": self._as_published(observed.selected(self.method.targets, self.side))}
        arrays = {
            key: np.stack([makers[key][name]() for name in names], axis=-1, dtype=np.float32)
            for key, names in self.names.items()
        }
        return Encoded(arrays, grouped)

    def _summed(self, points: np.ndarray, weights: np.ndarray | float, shrink: int = 1) -> np.ndarray:
        cube = np.zeros((self.method.cube.cells // shrink,) * 3, np.float32)
        weights = np.broadcast_to(weights, points.shape[:-1]).astype(float).ravel()
        scatter(cube, self.side, points.reshape(-1, 3), weights, self.method.inputs.scheme == "cic")
        return cube

    def _stellar_mass(self, seen: ObservedGalaxies) -> np.ndarray:
        return np.log10(
            1 + self._summed(seen.position, seen.stellar_mass / self.tuning.channels.stellar_mass_h)
        )

    def _as_published(self, seen: ObservedGalaxies) -> Makers:
        """The paper's channels, for galaxies at their measured distances."""
        counts = self._summed(seen.position, 1.0)

        def velocity() -> np.ndarray:
            total = self._summed(seen.position, seen.peculiar_velocity / self.method.inputs.velocity_unit)
            return np.divide(total, counts, out=total, where=counts > 0)

        return {
            "counts": lambda: counts,
            "stellar_mass": lambda: self._stellar_mass(seen),
            "velocity": velocity,
        }

    def _full_resolution(self, grouped: GroupedGalaxies) -> Makers:
        tuning, seen, error = self.tuning.channels, grouped.galaxies, grouped.error[grouped.group]
        position, weight = seen.position, self.estimator.completeness(seen.distance, seen.direction) ** -0.5

        def compressed(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.log(1 + tuning.gain * self._summed(points, weights))

        def spread() -> np.ndarray:
            deviates = ndtri((np.arange(tuning.spread_points) + 0.5) / tuning.spread_points)  # equally likely
            along = np.abs(seen.distance + error * deviates[:, None])
            return compressed(along[..., None] * seen.direction, weight / len(deviates))

        def velocity() -> np.ndarray:
            flow = np.einsum("ij,ij->i", gather(grouped.flow, self.side, position), seen.direction)
            residual = (seen.velocity - HUBBLE * seen.distance - flow) / self.method.inputs.velocity_unit
            speeds = self._summed(position, tuning.gain * np.abs(residual))
            return np.arcsinh(speeds, out=speeds, where=speeds > 0)

        return {
            "counts": lambda: compressed(position, weight),
            "stellar_mass": lambda: self._stellar_mass(seen),
            "spread": spread,
            "precision": lambda: compressed(position, 1 / (1 + (error / tuning.precise_error) ** 2)),
            "halo_mass": lambda: compressed(position, grouped.halo_mass),
            "velocity": velocity,
        }

    def _half_resolution(self, grouped: GroupedGalaxies) -> Makers:
        tuning = self.tuning.channels
        unit = self.method.inputs.velocity_unit
        voxel = self.side / len(self.centres)
        flow = gather(grouped.flow, self.side, self.centres.reshape(-1, 3)).reshape(self.centres.shape)

        @cache
        def found_and_expected(tracer: str) -> np.ndarray:
            weights, expected = {
                "counts": (1 / tuning.galaxy_density, self.listed),
                "mass": (grouped.halo_mass / tuning.mass_density, self.visible),
            }[tracer]
            return np.stack([self._summed(grouped.galaxies.position, weights / voxel**3, 2), expected])

        def overdensity(tracer: str, scale: float) -> np.ndarray:
            (found, expected) = smooth(found_and_expected(tracer), scale / voxel)
            prior = tuning.prior_count / scale**3
            return np.log((found + prior + tuning.least_ratio * expected) / (expected + prior)) / 2

        return {
            "flow_x": lambda: flow[..., 0] / unit,
            "flow_y": lambda: flow[..., 1] / unit,
            "flow_z": lambda: flow[..., 2] / unit,
            "radial_flow": lambda: np.einsum("...i,...i", flow, self.outward) / unit,
            "convergence": lambda: convergence(np.moveaxis(flow, -1, 0)) / (voxel * HUBBLE / 3),
            "mask": lambda: 1 - self.visible,
            "completeness": lambda: self.listed,
            **{f"counts_{scale:g}": partial(overdensity, "counts", scale) for scale in tuning.count_scales},
            **{f"mass_{scale:g}": partial(overdensity, "mass", scale) for scale in tuning.mass_scales},
        }
