"""The files of one map, read together."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.frames import MILKY_WAY
from darkmap.io.products import read_cubes
from darkmap.io.store import read_arrays, read_document
from darkmap.local.statistics.intervals import has_velocities, sample_mean, without_velocities

# By their argument of `write_products`. The summary comes first, since its presence marks a whole map.
MAP_FILES = {
    "summary": "summary.json",
    "density": "density.fits",
    "flow": "flow.fits",
    "columns": "sky.fits",
    "integrals": "integrals.fits",
    "samples": "samples.h5",
    "prediction": "prediction.h5",
}
LEVEL_FILE = "density_{}.fits"
SIGHT_LINES, OUTER_FILES = "sight_lines.h5", ("density_outer.fits", "flow_outer.fits", "sky_outer.fits")


@dataclass(frozen=True)
class MapLevel:
    """One of a map's nested cubes."""

    side: float
    density: np.ndarray
    samples: np.ndarray | None
    coverage: dict[str, Any] | None
    flow: np.ndarray | None = None
    """Relative to the Milky Way. Inner levels have none of their own."""
    flows: np.ndarray | None = None
    """Its samples."""


def map_files(folder: Path, levels: Iterable[str] = ()) -> list[str]:
    """Return the names of a map's files, with those of these inner levels and of the levels now in the folder."""
    with suppress(InputError):
        levels = [*levels, *read_document(folder / MAP_FILES["summary"]).values.get("levels", ())]
    return [
        *MAP_FILES.values(),
        SIGHT_LINES,
        *OUTER_FILES,
        *(Path(LEVEL_FILE.format(name)).name for name in dict.fromkeys(levels)),
    ]


class MapFolder:
    """The expected density and flow of a map, and its samples if the folder has them."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        paths = {key: self.folder / name for key, name in MAP_FILES.items()}
        if lacking := [paths[key].name for key in ("density", "flow", "summary") if not paths[key].is_file()]:
            raise InputError(
                f"{folder} has no {lacking[0]}. Give a folder such as results/RUN/local/maps/fiducial, "
                "or finish the command that writes it."
            )
        summary, density = read_document(paths["summary"]), read_cubes(paths["density"], ["DENSITY"])
        flow = read_cubes(paths["flow"], names := [f"V_SG{axis}" for axis in "XYZ"])
        self.side, self.h, self.omega_m = float(density["side"]), summary["h"], summary["omega_m"]
        self.provenance, self.coverage = summary.provenance, without_velocities(summary["coverage"])
        """`coverage` says how often the intervals held the truth of simulated cubes, in per cent."""
        self.density, self.flow = density["DENSITY"], np.stack([flow[name] for name in names], axis=-1)
        self.peak = np.array(summary["peak_position"])
        self.samples_left_out = bool(summary["samples"]) and not paths["samples"].exists()
        """True of an archive of format 1."""
        self.samples = (
            read_arrays(paths["samples"]) if summary["samples"] and not self.samples_left_out else None
        )

        belongs = {
            "density": density.provenance == self.provenance,
            "flow": flow.provenance == self.provenance,
        }
        inner = {}
        for name in summary.values.get("levels", ()):
            paths[name] = self.folder / LEVEL_FILE.format(name)
            inner[name] = read_cubes(paths[name], ["DENSITY"])
            belongs[name] = inner[name].provenance == self.provenance
        self.outer_facts: dict[str, Any] | None = summary.values.get("outer")
        outer = []
        for name, layers in zip(OUTER_FILES, (["DENSITY"], names)) if self.outer_facts else ():
            paths[name] = self.folder / name
            outer.append(read_cubes(paths[name], layers))
            belongs[name] = outer[-1].provenance["prediction"] == self.provenance["prediction"]
        if self.samples:
            made, wanted = self.samples.provenance, self.provenance
            belongs["samples"] = (made["settings"], made["inputs"]) == (
                wanted["samples"],
                wanted["prediction"]["inputs"],
            )
        if strangers := [key for key, fits in belongs.items() if not fits]:
            raise InputError(
                f"{paths[strangers[0]]} is of another map than the summary.json beside it, as after an "
                "interrupted run. Repeat the command that writes this folder."
            )
        if self.samples and summary.version == 1:
            self.density, self.flow = (sample_mean(self.samples[name]) for name in ("density", "flow"))
        drawn = self.samples.values if self.samples else {}
        flows = drawn.get("flow") if has_velocities(self.coverage) else None
        self.levels = [
            MapLevel(self.side, self.density, drawn.get("density"), self.coverage, self.flow, flows)
        ]
        """From the cube of density.fits to the finest."""
        self.observer = np.array(self.outer_facts["observer"]) if self.outer_facts else MILKY_WAY
        """The motion of the Milky Way in the CMB frame."""
        self.outer = None
        if self.outer_facts:
            relative = np.stack([outer[1][name] for name in names], axis=-1) - self.observer.astype(
                np.float32
            )
            self.outer = MapLevel(
                self.outer_facts["side"],
                outer[0]["DENSITY"],
                drawn.get("density_outer"),
                self.outer_facts["coverage"],
                relative,
                drawn.get("flow_outer"),
            )
        for name, cube in inner.items():
            self.levels.append(
                MapLevel(
                    cube["side"],
                    cube["DENSITY"],
                    drawn.get(f"density_{name}"),
                    summary["levels"][name]["coverage"],
                )
            )

    @property
    def nested(self) -> list[MapLevel]:
        """All levels, from the largest."""
        return [self.outer, *self.levels] if self.outer else self.levels

    @property
    def sample_count(self) -> int:
        """Which is 0 for a map of the means alone."""
        return len(self.samples["density"]) if self.samples else 0

    def densities(self, sample: int | None = None) -> list[tuple[float, np.ndarray]]:
        """Return the side and the density of each `nested` level: one sample's if it has any, or else the expected."""
        return [
            (one.side, one.density if sample is None or one.samples is None else one.samples[sample])
            for one in self.nested
        ]

    def flows(self, sample: int | None = None) -> list[tuple[float, np.ndarray]]:
        """Return the same for the levels that have a flow."""
        return [
            (one.side, one.flow if sample is None or one.flows is None else one.flows[sample])
            for one in self.nested
            if one.flow is not None
        ]

    def without_samples(self) -> Self:
        """Return the map that `--samples 0` would have given within density.fits: the network's direct prediction."""
        other = copy(self)
        other.samples, other.outer, other.density = None, None, self.directory.get("density", self.density)
        other.levels = [replace(self.levels[0], density=other.density, samples=None, flows=None)]
        return other

    @property
    def catalogs(self) -> str:
        """The names of the catalogues behind all levels."""
        inner, outer = self.provenance["catalog"], (self.outer_facts or {}).get("catalog")
        return outer if outer and inner in outer else "; ".join(filter(None, (inner, outer)))

    def describe(self) -> str:
        """Say what made the map, and what it holds."""
        levels = ", ".join(
            f"{one.side / len(one.density):.3g} within {one.side / 2:g}" for one in self.nested[::-1]
        )
        return (
            f"Catalogue: {self.catalogs}.\nTrained on: {self.provenance['simulation']}.\n"
            f"Voxels are {levels} Mpc/h, at h = {self.h:g}. There are {self.sample_count or 'no'} posterior samples."
        )

    @cached_property
    def directory(self) -> dict[str, Any]:
        """The catalogue's galaxies, which a map of format 1 does not list."""
        path = self.folder / MAP_FILES["prediction"]
        return read_arrays(path).values if path.exists() else {}
