"""The one path from galaxies, mock or real, to the network's input channels.

To add a channel, enter it under a new name in `_full_resolution` or `_half_resolution`, and list that name in
`Encoding.default`. A stored model reads only the channels that its card names.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
from scipy.special import ndtri

from darkmap.fields.cubes import assigned, convergence, gather, reflected, smooth, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.features.group_distances import DistanceEstimator, GroupedGalaxies
from darkmap.local.features.infall import infall_speeds, local_flow
from darkmap.local.settings import Cube, Method
from darkmap.local.survey.mocks import Mocks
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
    enclosing: tuple[Cube, ...] = ()
    """For an inner level, the cubes around it, from the largest. A sample of the last is the input `parent`."""

    @classmethod
    def default(cls, method: Method, survey: Survey | None, enclosing: Sequence[Cube] = ()) -> Self:
        """Return the encoding for a new training."""
        inputs, tuning = method.inputs, Tuning()
        quality = ["spread", "precision", "halo_mass", "light"] * inputs.quality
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
            channels["smooth"] += [
                "tracers",
                "motion",
                "dispersion",
                "infall",
                "local_flow",
            ] * inputs.velocities
        if enclosing:
            channels["parent"] = ["flow_x", "flow_y", "flow_z", "log_density", "root_density"]
        return cls(
            settings=method, survey=survey, channels=channels, tuning=tuning, enclosing=tuple(enclosing)
        )

    def reader(self, side: float | None = None) -> Channels:
        """Return what makes the input."""
        return Channels(self, side)

    def mocks(self, files: Sequence[Path]) -> Mocks:
        """Return a split's mocks, with the truth of this level."""
        mocks = Mocks(files, self.survey, drop_flagged=self.settings.targets.drop_flagged)
        for cube in (*self.enclosing, self.settings.cube)[1:]:
            mocks = mocks.refined(cube.cells)
        return mocks


@dataclass(frozen=True)
class Encoded:
    """A catalogue as a network reads it."""

    arrays: dict[str, np.ndarray]
    """By input, with the channel last."""
    grouped: GroupedGalaxies | None


class Reader(Protocol):
    """What a network needs of the channels of any level."""

    method: Method
    side: float
    names: dict[str, list[str]]
    shapes: dict[str, tuple[int, ...]]

    def __call__(self, observed: Any) -> Encoded:
        """Return the input for a catalogue."""


def mirrored(arrays: Mapping[str, np.ndarray], signs: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Return the input for the same catalogue, reflected together with its mask along the axes of sign -1."""
    return {key: reflected(array, signs, vectors=key != "galaxies") for key, array in arrays.items()}


class Channels:
    """Turns observed galaxies into arrays of the given `shapes`. Voxels without galaxies are 0."""

    def __init__(self, encoding: Encoding, side: float | None = None) -> None:
        """`side` is the cube's true side, where the box is no multiple of the voxel."""
        self.names, self.tuning, self.method = encoding.channels, encoding.tuning, encoding.settings
        self.side, cells, targets = side or self.method.cube.side, self.method.cube.cells, self.method.targets
        sizes = {"galaxies": cells, "smooth": cells // 2, "parent": cells // 2}
        self.shapes: dict[str, tuple[int, ...]] = {
            key: (*(sizes[key],) * 3, len(names)) for key, names in self.names.items()
        }
        self.sides = [cube.side * self.side / self.method.cube.side for cube in encoding.enclosing] or [
            self.side
        ]
        self.estimator = DistanceEstimator(
            encoding.survey, targets, self.sides[0], self.tuning, velocities=self.method.inputs.velocities
        )
        self.centres = voxel_positions(cells // 2, self.side)
        self.radius = radius = np.linalg.norm(self.centres, axis=-1)
        self.outward = (self.centres / radius[..., None]).astype(np.float32)
        self.visible = off_plane(self.outward, targets.latitude).astype(np.float32)

    def __call__(self, observed: ObservedGalaxies) -> Encoded:
        """Apply the cuts, and fill the arrays."""
        if self.method.inputs.quality:
            return self.of_groups(self.estimator(observed))
        makers = self._as_published(observed.selected(self.method.targets, self.side))
        return Encoded({"galaxies": self._filled("galaxies", makers)}, None)

    def of_groups(self, grouped: GroupedGalaxies) -> Encoded:
        """Fill the arrays from galaxies that are already placed. All levels share those."""
        makers = {"galaxies": self._full_resolution(grouped), "smooth": self._half_resolution(grouped)}
        return Encoded({key: self._filled(key, found) for key, found in makers.items()}, grouped)

    def of_parent(self, density: np.ndarray, flow: np.ndarray) -> np.ndarray:
        """Return the input `parent`, from the density and the flow in km/s of the enclosing level."""
        density, flow = (self._interpolated(cube, self.sides[-1]) for cube in (density[..., None], flow))
        makers = self._components(flow) | {
            "log_density": lambda: np.log10(density[..., 0] + self.method.cube.floor),
            "root_density": lambda: np.sqrt(density[..., 0]) / 10,
        }
        return self._filled("parent", makers)

    def _filled(self, key: str, makers: Makers) -> np.ndarray:
        return np.stack([makers[name]() for name in self.names[key]], axis=-1, dtype=np.float32)

    def _interpolated(self, cube: np.ndarray, side: float) -> np.ndarray:
        return gather(np.ascontiguousarray(cube), side, self.centres.reshape(-1, 3)).reshape(
            *self.centres.shape[:3], -1
        )

    def _components(self, flow: np.ndarray) -> Makers:
        unit = self.method.inputs.velocity_unit
        return {f"flow_{name}": partial(np.divide, flow[..., axis], unit) for axis, name in enumerate("xyz")}

    def _summed(self, points: np.ndarray, weights: np.ndarray | float, shrink: int = 1) -> np.ndarray:
        weights = np.broadcast_to(weights, points.shape[:-1]).astype(float).ravel()
        cells, cic = self.method.cube.cells // shrink, self.method.inputs.scheme == "cic"
        return assigned(cells, self.side, points.reshape(-1, 3), weights, cic)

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
        position, weight = seen.position, grouped.completeness(seen.distance, seen.direction) ** -0.5

        def compressed(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.log(1 + tuning.gain * self._summed(points, weights))

        def spread() -> np.ndarray:
            deviates = ndtri((np.arange(tuning.spread_points) + 0.5) / tuning.spread_points)  # equally likely
            along = np.abs(seen.distance + error * deviates[:, None])
            return compressed(along[..., None] * seen.direction, weight / len(deviates))

        def velocity() -> np.ndarray:
            flow = np.einsum("ij,ij->i", gather(grouped.flow, self.estimator.side, position), seen.direction)
            residual = (seen.velocity - HUBBLE * seen.distance - flow) / self.method.inputs.velocity_unit
            speeds = self._summed(position, tuning.gain * np.abs(residual))
            return np.arcsinh(speeds, out=speeds, where=speeds > 0)

        return {
            "counts": lambda: compressed(position, weight),
            "stellar_mass": lambda: self._stellar_mass(seen),
            "spread": spread,
            "precision": lambda: compressed(position, 1 / (1 + (error / tuning.precise_error) ** 2)),
            "halo_mass": lambda: compressed(
                np.vstack([position, np.zeros(3)]), np.append(grouped.halo_mass, tuning.observer_mass)
            ),
            "light": lambda: compressed(position, grouped.light / tuning.gain),
            "velocity": velocity,
        }

    def _half_resolution(self, grouped: GroupedGalaxies) -> Makers:
        tuning = self.tuning.channels
        unit = self.method.inputs.velocity_unit
        voxel = self.side / len(self.centres)
        flow = self._interpolated(grouped.flow, self.estimator.side)
        listed = self.visible * grouped.completeness(self.radius, self.outward).astype(np.float32)

        @cache
        def found_and_expected(tracer: str) -> np.ndarray:
            weights, expected = {
                "counts": (1 / tuning.galaxy_density, listed),
                "mass": (grouped.halo_mass / tuning.mass_density, self.visible),
            }[tracer]
            return np.stack([self._summed(grouped.galaxies.position, weights / voxel**3, 2), expected])

        def overdensity(tracer: str, scale: float) -> np.ndarray:
            (found, expected) = smooth(found_and_expected(tracer), scale / voxel)
            prior = tuning.prior_count / scale**3
            return np.log((found + prior + tuning.least_ratio * expected) / (expected + prior)) / 2

        groups, position = grouped.groups, grouped.position

        def measured(signed: bool) -> np.ndarray:
            """Sum the groups that have a distance, by their precision, and if `signed` times their excess speed."""
            motions = grouped.motions
            assert motions
            places, weights = position[motions.rows], unit**2 / motions.variance
            if signed:
                fitted = np.einsum(
                    "ij,ij->i",
                    gather(grouped.flow, self.estimator.side, places),
                    groups.direction[motions.rows],
                )
                weights *= (motions.speed - fitted) / unit
            return np.arcsinh(self._summed(places, weights, 2))

        def dispersion() -> np.ndarray:
            """A group's virial mass goes as the cube of its dispersion, of which a pair says little."""
            masses = (groups.dispersion / self.tuning.groups.dispersion) ** 3 * (1 - 1 / groups.members) ** 3
            return np.log1p(self._summed(position, masses, 2))

        return {
            **self._components(flow),
            "tracers": partial(measured, False),
            "motion": partial(measured, True),
            "dispersion": dispersion,
            "infall": lambda: self._summed(
                position, tuning.gain * infall_speeds(grouped, self.tuning.infall) / unit, 2
            ),
            "local_flow": lambda: tuning.gain * local_flow(grouped, self.radius, self.tuning) / unit,
            "radial_flow": lambda: np.einsum("...i,...i", flow, self.outward) / unit,
            "convergence": lambda: convergence(np.moveaxis(flow, -1, 0)) / (voxel * HUBBLE / 3),
            "mask": lambda: 1 - self.visible,
            "completeness": lambda: listed,
            **{f"counts_{scale:g}": partial(overdensity, "counts", scale) for scale in tuning.count_scales},
            **{f"mass_{scale:g}": partial(overdensity, "mass", scale) for scale in tuning.mass_scales},
        }
