"""The one path from a sample, mock or real, to the input of the outer level's network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from darkmap.fields.cubes import assigned, convergence, gather, smooth, voxel_positions
from darkmap.fields.gravity import HUBBLE
from darkmap.fields.redshifts import comoving_distance
from darkmap.local.features.channels import Encoded, Makers
from darkmap.local.outer.mocks import OuterMocks
from darkmap.local.outer.reconstruction import Reconstruction, Reconstructor
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import REACH, OuterSurvey, unmasked
from darkmap.local.outer.tuning import OuterTuning
from darkmap.local.settings import Method
from darkmap.settings import Settings


class OuterEncoding(Settings):
    """The counterpart of `Encoding`."""

    settings: Method
    survey: OuterSurvey
    channels: dict[str, list[str]]
    tuning: OuterTuning

    @classmethod
    def default(cls, method: Method, survey: OuterSurvey) -> Self:
        """Return the encoding for a new training."""
        smooth = ["flow_x", "flow_y", "flow_z", "radial_flow", "radial_correction", "convergence", "contrast"]
        channels = {
            "galaxies": ["counts", "light", "mass", "dispersion", "by_redshift"],
            "smooth": [*smooth, "smoothed_counts", "mask", "completeness", "tracers", "motion"],
        }
        return cls(settings=method, survey=survey, channels=channels, tuning=OuterTuning())

    def reader(self, side: float | None = None) -> OuterChannels:
        """Return what makes the input."""
        return OuterChannels(self, side)

    def mocks(self, files: Sequence[Path]) -> OuterMocks:
        """Return a split's mocks."""
        return OuterMocks(files, self.survey)


@dataclass(frozen=True)
class OuterEncoded(Encoded):
    """The input, and what it was made from."""

    found: Reconstruction


class OuterChannels:
    """Turns a sample into arrays of the given `shapes`."""

    def __init__(self, encoding: OuterEncoding, side: float | None = None) -> None:
        self.names, self.method, self.tuning = encoding.channels, encoding.settings, encoding.tuning
        self.side, self.cells = side or self.method.cube.side, self.method.cube.cells
        sizes = {"galaxies": self.cells, "smooth": self.cells // 2}
        self.shapes: dict[str, tuple[int, ...]] = {
            key: (*(sizes[key],) * 3, len(names)) for key, names in self.names.items()
        }
        self.reconstructor = Reconstructor(encoding.survey.limit, encoding.tuning)
        self.centres = voxel_positions(self.cells // 2, self.side)
        self.radius = np.linalg.norm(self.centres, axis=-1)
        self.outward = self.centres / self.radius[..., None]
        fine = voxel_positions(2 * self.cells, self.side)
        visible = unmasked(fine / np.linalg.norm(fine, axis=-1, keepdims=True))
        self.visible = visible.reshape((self.cells // 2, 4) * 3).mean(axis=(1, 3, 5)) * (self.radius < REACH)

    def __call__(self, observed: RedshiftSample) -> OuterEncoded:
        """Reconstruct the linear flow, and fill the arrays."""
        found = self.reconstructor(observed)
        makers = self._full_resolution(found) | self._half_resolution(found)
        arrays = {
            key: np.stack([makers[name]() for name in names], axis=-1, dtype=np.float32)
            for key, names in self.names.items()
        }
        return OuterEncoded(arrays, None, found)

    def _summed(self, points: np.ndarray, weights: np.ndarray, shrink: int = 1) -> np.ndarray:
        return assigned(self.cells // shrink, self.side, points, weights)

    def _full_resolution(self, found: Reconstruction) -> Makers:
        groups, selection, counted = found.groups, found.selection, found.light > 0
        position, members = groups.direction * found.distance[:, None], np.bincount(found.group, counted)
        # One galaxy stands for so many voxels at the mean density.
        usual = selection.mean(found.distance)
        share = 1 / (usual * (self.side / self.cells) ** 3)
        light = (
            np.bincount(found.group, found.light) * usual / selection.mean(found.distance, selection.light)
        )
        rich = np.maximum(members - 1, 0) / np.maximum(members, 1)
        observed = found.sample.direction * comoving_distance(found.sample.redshift).clip(0)[:, None]

        def compressed(weights: np.ndarray) -> np.ndarray:
            return np.log1p(self._summed(position, weights))

        return {
            "counts": lambda: compressed(members * share),
            "light": lambda: compressed(light * share),
            "mass": lambda: compressed(rich * groups.mass / self.tuning.mass_unit),
            "dispersion": lambda: compressed((rich * groups.dispersion / self.tuning.dispersion_unit) ** 3),
            "by_redshift": lambda: np.log1p(
                self._summed(observed[counted], np.sqrt(share)[found.group[counted]])
            ),
        }

    def _half_resolution(self, found: Reconstruction) -> Makers:
        unit, shape, voxel = self.method.inputs.velocity_unit, self.centres.shape, 2 * self.side / self.cells
        points, position = self.centres.reshape(-1, 3), found.groups.direction * found.distance[:, None]
        flow, correction = (
            found.flow(points).reshape(shape),
            gather(found.correction, 2 * REACH, points).reshape(shape),
        )
        expected = found.selection.mean(self.radius) * voxel**3
        known, excess, variance = found.motions
        # The channels saturate, since real distances are denser nearby than a coarse box allows.
        precision = self._summed(position[known], unit**2 / variance, 2)

        def smoothed_counts() -> np.ndarray:
            counts = self._summed(position, np.bincount(found.group, found.light > 0), 2)
            seen, usual = smooth(np.stack([counts, expected * self.visible]), 1.0)
            return np.log((seen + 0.1) / (usual + 0.1))

        return {
            "flow_x": lambda: flow[..., 0] / unit,
            "flow_y": lambda: flow[..., 1] / unit,
            "flow_z": lambda: flow[..., 2] / unit,
            "radial_flow": lambda: np.sum(flow * self.outward, axis=-1) / unit / 2,
            "radial_correction": lambda: np.sum(correction * self.outward, axis=-1) / unit,
            "convergence": lambda: convergence(np.moveaxis(flow, -1, 0)) / (voxel * HUBBLE / 3),
            "contrast": lambda: np.arcsinh(
                gather(found.contrast[..., None], found.side, points).reshape(shape[:3])
            ),
            "smoothed_counts": smoothed_counts,
            "mask": lambda: 1 - self.visible,
            "completeness": lambda: np.log(expected / expected.max()) / 3,
            "tracers": lambda: precision / (1 + precision),
            "motion": lambda: (
                2 * self._summed(position[known], unit * excess / variance, 2) / (1 + precision)
            ),
        }
