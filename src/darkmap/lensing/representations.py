"""What classifiers see: features of reduced maps, or the authors' published cubes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.histograms import bin_centres, rebinned
from darkmap.io.convergence import open_cubes
from darkmap.io.settings import CUBE_FILES, CUBE_FOLDERS
from darkmap.io.store import read_arrays
from darkmap.lensing.geometry import Geometry
from darkmap.lensing.recipes import MODELS
from darkmap.lensing.settings import Feature, Method

EDGES = {"pdf": np.linspace(-5, 5, 101), "peaks": np.linspace(-1, 9, 101)}  # in deviations of the scale
POWERS = (0.5, 1.0, 2.0)


@dataclass
class Reduced:
    """Lines of sight as `Reducer` leaves them, in parts whose arrays begin with the axes (lines, classes)."""

    parts: Sequence[Mapping[str, np.ndarray]]
    geometry: Geometry
    classes: Sequence[str] = ()
    groups: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    noise: float = 0.0
    mask: str | None = None
    label: str = ""

    @classmethod
    def open(cls, paths: Sequence[Path]) -> Self:
        """Map the outputs of `reduce_maps` into memory."""
        stored = [read_arrays(path) for path in paths]
        facts, label = (stored[0].provenance[key] for key in ("maps", "simulation"))
        facts |= {"geometry": Geometry(**facts["geometry"]), "groups": np.array(facts["groups"])}
        return cls([part.values for part in stored if part.values], label=label, **facts)

    def joined(self, name: str) -> np.ndarray:
        """Return one of the small arrays for all lines of sight."""
        return np.concatenate([part[name] for part in self.parts])

    def units(self, training: np.ndarray) -> np.ndarray:
        """Return the deviation of each plane and scale over the training lines of sight, pooled over the classes."""
        return np.sqrt(np.mean(self.joined("rms")[training] ** 2, axis=(0, 1)))

    def binned(
        self,
        name: str,
        planes: Sequence[int],
        scales: Sequence[int],
        units: np.ndarray,
        edges: np.ndarray,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return the `values` or `peaks` between edges, with the shape (lines, classes, planes, scales, bins)."""
        chosen = np.s_[:, *np.ix_(planes, scales)]
        return np.array(
            [
                rebinned(fine[chosen], (units / np.maximum(rms, 1e-30))[chosen], edges, weights)
                for part in self.parts
                for fine, rms in zip(part[name], part["rms"])
            ]
        )

    def feature(self, name: Feature, method: Method, units: np.ndarray) -> np.ndarray:
        """Return one representation, with the shape (lines, classes, planes, scales, numbers)."""
        planes = seen_planes(method, len(self.geometry.redshifts))
        scales = [*range(method.scales[0] - 1, method.scales[1]), *[-1] * method.coarse]
        rms = self.joined("rms")[:, :, *np.ix_(planes, scales), None]
        if name in ("spectrum", "scattering"):
            return self.joined(name)[:, :, planes, None]
        if name == "mean":
            return self.joined("mean")[:, :, planes, None, None]
        if name in EDGES:
            counts = self.binned("values" if name == "pdf" else name, planes, scales, units, EDGES[name])
            return counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1) / np.diff(EDGES[name])
        sizes, pixels = np.abs(bin_centres()), self.parts[0]["values"][0, 0, 0, 0].sum()
        if name == "l1":
            sums = self.binned("values", planes, scales, units, EDGES["pdf"], sizes / pixels)
            return sums * rms / units[*np.ix_(planes, scales), None] / np.diff(EDGES["pdf"])
        sides = np.array([-np.inf, 0, np.inf])
        means = (
            self.binned("values", planes, scales, units, sides, sizes**power / pixels) for power in POWERS
        )
        return np.log(
            np.concatenate([rms * mean ** (1 / power) for mean, power in zip(means, POWERS)], -1) + 1e-30
        )


class DownloadedCubes:
    """One noise level of the authors' cubes. They are normalised already, and their class order is assumed."""

    classes, label = tuple(MODELS), "DUSTGRAIN-pathfinder, as reduced by Peel et al. (2019)"
    redshifts = (0.5, 1.0, 1.5, 2.0)

    def __init__(self, folder: Path) -> None:
        self.folder, self.noise = folder, {name: noise for noise, name in CUBE_FOLDERS.items()}[folder.name]
        self.groups = np.arange(len(open_cubes(folder / CUBE_FILES["pdf", (1, 5)])))

    def units(self, training: np.ndarray) -> np.ndarray:
        """Return no units."""
        return np.empty(0)

    def feature(self, name: Feature, method: Method, units: np.ndarray) -> np.ndarray:
        """Return one representation, as `Reduced` does."""
        return open_cubes(self.folder / CUBE_FILES[name, method.scales])[:, :, used_planes(method, 4)]


def open_inputs(paths: Sequence[Path]) -> Reduced | DownloadedCubes:
    """Open reduced maps, or the cubes beside a download's receipt."""
    return DownloadedCubes(paths[0].parent) if paths[0].suffix == ".json" else Reduced.open(paths)


def used_planes(method: Method, count: int) -> range:
    """Return which of so many source redshifts a method sees."""
    if (method.planes or 0) > count:
        raise InputError(
            f"A classifier asks for {method.planes} planes, and the maps have {count}. Lower its planes."
        )
    return range(count - (method.planes or count), count)


def seen_planes(method: Method, count: int) -> list[int]:
    """Return those planes and the method's nulled ones. Each of these is made of three maps, but for the first."""
    used = used_planes(method, count)
    return [
        *used,
        *(count + row for row in range(count - 1) if method.nulled and max(row - 1, 0) >= used.start),
    ]


def features_of(maps: Reduced | DownloadedCubes, method: Method, units: np.ndarray) -> list[np.ndarray]:
    """Return each of a method's features, with one row for each class of each line of sight in turn."""
    return [np.concatenate(maps.feature(name, method, units), dtype=np.float32) for name in method.features]
