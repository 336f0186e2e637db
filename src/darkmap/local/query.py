"""Questions to a finished map. Positions are SGX, SGY and SGZ in Mpc/h."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from darkmap.errors import InputError
from darkmap.fields.cubes import gather, sphere_weights
from darkmap.fields.frames import angles, to_galactic
from darkmap.fields.gravity import CRITICAL_DENSITY
from darkmap.io.products import read_cubes
from darkmap.io.store import read_arrays, read_document
from darkmap.local.intervals import intervals
from darkmap.local.places import galactic_positions

BLOCK_VALUES = 2**22  # of samples, that are held at once
MOST_POSITIONS = 10**7

log = logging.getLogger(__name__)


class Map:
    """The folder of one model's maps. Each answer is a table with a row for each position.

    A quantity's own column is its expected value. With posterior samples, NAME_median, NAME_lower_68,
    NAME_upper_68, NAME_lower_95 and NAME_upper_95 follow. What lies outside the cube is NaN.
    """

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        if lacking := [name for name in ("density.fits", "flow.fits") if not (self.folder / name).is_file()]:
            raise InputError(
                f"{folder} has no {lacking[0]}. Give a folder such as results/RUN/local/maps/fiducial."
            )
        summary = read_document(self.folder / "summary.json")
        density = read_cubes(self.folder / "density.fits", ["DENSITY"])
        flow = read_cubes(self.folder / "flow.fits", names := [f"V_SG{axis}" for axis in "XYZ"])
        self.side, self.h, self.omega_m = float(density["side"]), summary["h"], summary["omega_m"]
        self.provenance, self.coverage = density.provenance, summary["coverage"]
        """`coverage` says how often the intervals held the truth of simulated cubes, in per cent."""
        self.density, self.flow = density["DENSITY"], np.stack([flow[name] for name in names], axis=-1)
        # A samples.h5 that an earlier map left in the folder is not this map's.
        self.samples = read_arrays(self.folder / "samples.h5") if summary["samples"] else None

    def at(self, positions: ArrayLike) -> pd.DataFrame:
        """Return the density over the cosmic mean, and the velocity in km/s relative to the Milky Way."""
        return self._answer(positions, 0.0, self._fields)

    def sight_line(self, glon: float, glat: float, step: float | None = None) -> pd.DataFrame:
        """Return `at` for the positions `along` a Galactic direction."""
        return self.at(self.along(glon, glat, step))

    def along(self, glon: float, glat: float, step: float | None = None) -> np.ndarray:
        """Return positions in a Galactic direction, by default one a voxel, out to half the cube's side."""
        step = self.side / len(self.density) if step is None else step
        if not self.side / MOST_POSITIONS < step <= self.side / 2:
            raise InputError(
                f"The step must be between {self.side / MOST_POSITIONS:g} and {self.side / 2:g} Mpc/h."
            )
        return galactic_positions(glon, glat, np.arange(step / 2, self.side / 2, step))

    def mass(self, centres: ArrayLike, radius: float) -> pd.DataFrame:
        """Return the mass of all matter, in Msun/h, in spheres of a radius in Mpc/h."""
        if not radius >= (least := self.side / len(self.density) / 2):
            raise InputError(f"A radius of {radius:g} Mpc/h is not resolved. Give {least:g} or more.")
        unit = 4 / 3 * np.pi * radius**3 * self.omega_m * CRITICAL_DENSITY

        def masses(points: np.ndarray) -> dict[str, ArrayLike]:
            spheres = sphere_weights(len(self.density), self.side, points, radius)
            drawn = [spheres @ cube.ravel() for cube in self.samples["density"]] if self.samples else []
            found = _described("mass", unit * np.array([spheres @ self.density.ravel(), *drawn], float))
            return {"radius": np.full(len(points), radius), **found}

        return self._answer(centres, radius, masses)

    def _fields(self, points: np.ndarray) -> dict[str, ArrayLike]:
        densities, flows = [self.density], [self.flow]
        if self.samples:
            densities, flows = [*densities, *self.samples["density"]], [*flows, *self.samples["flow"]]
        density = np.array([gather(cube[..., None], self.side, points)[:, 0] for cube in densities])
        flow = np.array([gather(cube, self.side, points) for cube in flows])
        outward = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-30)
        quantities = {
            "density": density,
            "v_radial": np.einsum("spi,pi->sp", flow, outward.astype(np.float32)),
        }
        quantities |= {f"v_sg{axis}": flow[..., index] for index, axis in enumerate("xyz")}
        return {
            key: column for name, rows in quantities.items() for key, column in _described(name, rows).items()
        }

    def _answer(
        self, positions: ArrayLike, radius: float, ask: Callable[[np.ndarray], dict[str, ArrayLike]]
    ) -> pd.DataFrame:
        points = np.atleast_2d(np.asarray(positions, float))
        if points.ndim != 2 or points.shape[1] != 3 or len(points) > MOST_POSITIONS:
            raise InputError(
                f"Positions have the shape {points.shape}. Give (N, 3), with N up to {MOST_POSITIONS:,}."
            )
        inside = np.flatnonzero(np.abs(points).max(axis=1) + radius <= self.side / 2)
        what = "sphere" if radius else "position"
        if not len(inside):
            raise InputError(
                f"No {what} lies within the cube of {self.folder}, which reaches {self.side / 2:g} Mpc/h along "
                f"each supergalactic axis. Lengths are in Mpc/h: multiply Mpc by {self.h:g}."
            )
        if len(inside) < len(points):
            log.warning(
                "%d of %d %ss are blank or not within the cube", len(points) - len(inside), len(points), what
            )
        cubes = 1 + (len(self.samples["density"]) if self.samples else 0)
        size = max(BLOCK_VALUES // max(cubes, int((2 * radius * len(self.density) / self.side) ** 3)), 1)
        blocks = (inside[first : first + size] for first in range(0, len(inside), size))
        found = pd.concat(pd.DataFrame(ask(points[rows]), index=rows) for rows in blocks)
        where = [*points.T, *angles(to_galactic(points)), np.linalg.norm(points, axis=1)]
        return pd.DataFrame(dict(zip(("sgx", "sgy", "sgz", "glon", "glat", "distance"), where))).join(found)


def _described(name: str, rows: np.ndarray) -> dict[str, ArrayLike]:
    """Return the columns of a quantity whose expected value is the first row, and whose samples follow."""
    bounds = intervals(rows[1:]) if len(rows) > 1 else {}
    return {name: rows[0], **{f"{name}_{key}": values for key, values in bounds.items()}}
