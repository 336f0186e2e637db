"""Questions to a finished map. Positions are SGX, SGY and SGZ in Mpc/h."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from darkmap.errors import InputError
from darkmap.fields.cubes import gather, sphere_weights
from darkmap.fields.frames import angles, to_galactic
from darkmap.fields.gravity import CRITICAL_DENSITY
from darkmap.local.maps.folder import MapFolder
from darkmap.local.places import galactic_positions, in_mpch
from darkmap.local.statistics.intervals import NO_VELOCITY_INTERVALS, describe_coverage, intervals
from darkmap.threads import each

MANY_POSITIONS = 2**14
BLOCK_VALUES = 2**20  # of samples, that are held at once
MOST_POSITIONS = 10**7

log = logging.getLogger(__name__)


class Map(MapFolder):
    """The folder of one model's maps. Each answer is a table with a row for each position.

    A quantity's own column is its expected value. With posterior samples, NAME_median, NAME_lower_68,
    NAME_upper_68, NAME_lower_95 and NAME_upper_95 follow a density or a mass. What lies outside the cube is NaN.
    Plain numbers are in Mpc/h and degrees, and astropy quantities are converted at the map's h.
    """

    def at(self, positions: ArrayLike) -> pd.DataFrame:
        """Return the density over the cosmic mean, and the velocity in km/s relative to the Milky Way."""
        positions = in_mpch(positions, self.h)
        drawn = np.moveaxis(self.samples["density"], 0, -1) if self.samples else None
        if drawn is not None and positions.size > 3 * MANY_POSITIONS:
            drawn = np.ascontiguousarray(drawn)  # a voxel's samples are then read together
        return self._answer(positions, 0.0, partial(self._fields, drawn))

    def sight_line(self, glon: float, glat: float, step: float | None = None) -> pd.DataFrame:
        """Return `at` for the positions `along` a Galactic direction."""
        return self.at(self.along(glon, glat, step))

    def along(self, glon: float, glat: float, step: float | None = None) -> np.ndarray:
        """Return positions in a Galactic direction, by default one a voxel, out to half the cube's side."""
        step = self.side / len(self.density) if step is None else float(in_mpch(step, self.h))
        if not self.side / MOST_POSITIONS < step <= self.side / 2:
            raise InputError(
                f"The step must be between {self.side / MOST_POSITIONS:g} and {self.side / 2:g} Mpc/h."
            )
        return galactic_positions(glon, glat, np.arange(step / 2, self.side / 2, step))

    def mass(self, centres: ArrayLike, radius: float) -> pd.DataFrame:
        """Return the mass of all matter, in Msun/h, in spheres of a radius in Mpc/h."""
        radius = float(in_mpch(radius, self.h))
        if not radius >= (least := self.side / len(self.density) / 2):
            raise InputError(f"A radius of {radius:g} Mpc/h is not resolved. Give {least:g} or more.")
        unit = 4 / 3 * np.pi * radius**3 * self.omega_m * CRITICAL_DENSITY

        def masses(points: np.ndarray) -> dict[str, ArrayLike]:
            spheres = sphere_weights(len(self.density), self.side, points, radius)
            drawn = [spheres @ cube.ravel() for cube in self.samples["density"]] if self.samples else []
            expected, *others = unit * np.array([spheres @ self.density.ravel(), *drawn], float)
            found = _described("mass", expected, np.array(others) if others else None)
            return {"radius": np.full(len(points), radius), **found}

        return self._answer(centres, radius, masses)

    def remarks(self, *, masses: bool) -> str:
        """Return what a reader of the answers must know of their intervals."""
        if self.samples_left_out:
            return "This folder lacks its samples.h5, as an archive does. For intervals, run darkmap predict."
        if not self.samples:
            return "This map has no samples, so no intervals."
        if masses:
            return describe_coverage(self.coverage, "spheres", "dense_spheres")
        return f"{describe_coverage(self.coverage, 'voxels')} {NO_VELOCITY_INTERVALS}"

    def _fields(self, drawn: np.ndarray | None, points: np.ndarray) -> dict[str, ArrayLike]:
        density = gather(self.density[..., None], self.side, points)[:, 0]
        samples = None if drawn is None else gather(drawn, self.side, points).T
        flow = gather(self.flow, self.side, points)
        outward = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-30)
        radial = np.einsum("pi,pi->p", flow, outward.astype(np.float32))
        return (
            _described("density", density, samples)
            | {"v_radial": radial}
            | dict(zip(("v_sgx", "v_sgy", "v_sgz"), flow.T))
        )

    def _answer(
        self, positions: ArrayLike, radius: float, ask: Callable[[np.ndarray], dict[str, ArrayLike]]
    ) -> pd.DataFrame:
        points = np.atleast_2d(in_mpch(positions, self.h))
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
        found = pd.concat(each(lambda rows: pd.DataFrame(ask(points[rows]), index=rows), blocks))
        where = [*points.T, *angles(to_galactic(points)), np.linalg.norm(points, axis=1)]
        return pd.DataFrame(dict(zip(("sgx", "sgy", "sgz", "glon", "glat", "distance"), where))).join(found)


def _described(name: str, expected: np.ndarray, samples: np.ndarray | None) -> dict[str, ArrayLike]:
    bounds = {} if samples is None else intervals(samples)
    return {name: expected, **{f"{name}_{key}": values for key, values in bounds.items()}}
