"""Questions to a finished map. Positions are SGX, SGY and SGZ in Mpc/h."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import astropy.units as u
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from darkmap.constants import CRITICAL_DENSITY
from darkmap.errors import InputError
from darkmap.fields.cubes import sphere_weights
from darkmap.fields.frames import LOCAL_GROUP, angles, to_galactic
from darkmap.fields.nested import Cubes, blended
from darkmap.local.environment import WEB_TYPES, Environment
from darkmap.local.maps.directory import find_group
from darkmap.local.maps.folder import MapFolder, MapLevel
from darkmap.local.places import galactic_positions, in_mpch, targets_at
from darkmap.local.statistics.group_masses import around_groups, sight_points
from darkmap.local.statistics.intervals import (
    NO_VELOCITY_INTERVALS,
    describe_coverage,
    has_velocities,
    intervals,
)
from darkmap.threads import each, in_blocks

if TYPE_CHECKING:
    from astropy.coordinates import SkyCoord

    from darkmap.local.redshifts import RedshiftModel

Frame = Literal["galactic", "local_group", "cmb"]
Ask = Callable[[np.ndarray], dict[str, ArrayLike]]

VELOCITIES = ("v_radial", "v_sgx", "v_sgy", "v_sgz")
MANY_OBJECTS = 2**22  # times samples, for which each sample's cubes are gone through once
MANY_POSITIONS = 2**14
BLOCK_VALUES = 2**20  # of samples, that are held at once
MOST_POSITIONS = 10**7

log = logging.getLogger(__name__)


class Map(MapFolder):
    """The folder of one model's maps. Each answer is a table with a row for each position.

    A quantity's own column is its expected value. With posterior samples, NAME_median, NAME_lower_68,
    NAME_upper_68, NAME_lower_95 and NAME_upper_95 follow it. The finest level that holds a position or a whole
    sphere answers, and what lies outside the map is NaN.
    Plain numbers are in Mpc/h and degrees, and astropy quantities are converted at the map's h.
    """

    def at(
        self,
        positions: ArrayLike,
        frame: Frame = "galactic",
        environment: Environment = Environment(),
        *,
        samples: bool = False,
    ) -> pd.DataFrame:
        """Return the density over the cosmic mean, and the velocity in km/s, by default relative to the Milky Way.

        With `samples`, each cell of NAME_samples is an array of all samples' values.
        """
        positions, motion, levels = self._points(positions), self._motion(frame), self.nested
        environment.require_possible(self)
        reach = np.abs(positions).max(axis=1)
        inside = np.flatnonzero(reach <= levels[0].side / 2)
        self._require_inside(len(inside), len(positions), "position", levels[0])

        def laid_out(cube: np.ndarray, level: MapLevel) -> np.ndarray:
            """With many positions, a voxel's samples are read together."""
            moved = np.moveaxis(cube, 0, -1).reshape(*cube.shape[1:4], -1)
            return np.ascontiguousarray(moved) if np.sum(reach <= level.side / 2) > MANY_POSITIONS else moved

        moving = [level for level in levels if level.flow is not None]
        fields = (
            [(level.side, level.density[..., None]) for level in levels],
            [(level.side, laid_out(level.samples, level)) for level in levels if level.samples is not None],
            [(level.side, level.flow) for level in moving if level.flow is not None],
            [(level.side, laid_out(level.flows, level)) for level in moving if level.flows is not None],
        )
        table = _where(positions).join(
            pd.concat(self._in_blocks(partial(_fields, fields, motion, samples), positions, inside, 1))
        )
        if not environment:
            return table
        blocks = in_blocks(inside, MANY_OBJECTS // max(self.sample_count, 1))
        parts = (
            self._surroundings(positions[None, rows], environment, samples).set_axis(rows) for rows in blocks
        )
        return table.join(pd.concat(parts))

    def at_redshifts(
        self,
        targets: pd.DataFrame,
        frame: Frame = "galactic",
        environment: Environment = Environment(),
        *,
        samples: bool = False,
    ) -> pd.DataFrame:
        """Return `at` for galaxies with a direction and a redshift, whose distance differs from sample to sample.

        The table is as `read_targets` gives it. The answer has the distance's intervals too, and a `flag`.
        """
        from darkmap.local.surroundings import hosting_places  # which other queries need not wait for

        environment.require_possible(self)
        parts = []
        for rows in in_blocks(np.arange(len(targets)), MANY_OBJECTS // max(self.sample_count, 40)):
            direction, distances, flag = self.redshift_model.likely_distances(targets.iloc[rows])
            # Where every row is flagged, any place gives the columns.
            held = np.flatnonzero(flag == "")
            direction, distances = (
                (direction[held], distances[held]) if len(held) else (np.eye(3)[:1], np.ones((1, 1)))
            )
            places = hosting_places(self, direction, distances)
            values = {"distance": np.linalg.norm(places, axis=-1)} | self._in_each_sample(
                places, self._motion(frame)
            )
            found = _where(direction * values["distance"].mean(axis=0)[:, None])
            found = found.assign(**_summaries(values, bool(self.samples), samples))
            if environment:
                found = found.join(self._surroundings(places, environment, samples))
            parts.append(found[: len(held)].set_axis(rows[held]).reindex(rows).assign(flag=flag))
        return pd.concat(parts)

    def _in_each_sample(self, places: np.ndarray, motion: np.ndarray) -> dict[str, np.ndarray]:
        """Return the density and the velocities at each sample's own places."""
        density = np.stack(
            [
                blended([(side, cube[..., None]) for side, cube in self.densities(index)], points)
                for index, points in enumerate(places)
            ]
        )
        flow = np.stack([blended(self.flows(index), points) for index, points in enumerate(places)])
        flow += motion
        radial = np.sum(flow * places, axis=-1) / np.maximum(np.linalg.norm(places, axis=-1), 1e-30)
        return {"density": density[..., 0], **dict(zip(VELOCITIES, (radial, *np.moveaxis(flow, -1, 0))))}

    def _surroundings(self, places: np.ndarray, environment: Environment, samples: bool) -> pd.DataFrame:
        from darkmap.local.surroundings import in_samples

        drawn = in_samples(environment, self, places)
        kinds, chances = drawn.pop("web", None), dict[str, ArrayLike]()
        if kinds is not None:
            chances = {f"p_{name}": np.mean(kinds == axes, axis=0) for axes, name in enumerate(WEB_TYPES)}
            chances |= {"web_samples": list(kinds.T)} if samples else {}
        return pd.DataFrame(_summaries(drawn, bool(self.samples), samples) | chances)

    def _motion(self, frame: Frame) -> np.ndarray:
        """Return what is added to a velocity relative to the Milky Way."""
        motions = {"galactic": self.observer, "local_group": LOCAL_GROUP, "cmb": 0}
        if frame not in motions:
            raise InputError(f"There is no frame {frame}. Give one of {', '.join(motions)}.")
        return np.asarray(self.observer - motions[frame], np.float32)

    def distances(
        self, coordinates: SkyCoord, *, h0: float | None = None, **redshift: ArrayLike
    ) -> pd.DataFrame:
        """Return the luminosity distances in Mpc of objects in these directions, by default for the catalogue's H0.

        Give one of v_helio, v_cmb and v_gsr in km/s, or z_helio or z_cmb.
        """
        hubble = None if h0 is None else float(u.Quantity(h0, "km / (s Mpc)").value)
        return self.redshift_model.distances(targets_at(coordinates, redshift), hubble)

    def velocities(self, coordinates: SkyCoord, **redshift: ArrayLike) -> pd.DataFrame:
        """Return `v_pec`, `v_pec_error` and `z_cosmological` for the same input."""
        return self.redshift_model.velocities(targets_at(coordinates, redshift))

    def covariance(self, coordinates: SkyCoord, **redshift: ArrayLike) -> np.ndarray:
        """Return the covariance of `v_pec`, in (km/s)^2."""
        return self.redshift_model.covariance(targets_at(coordinates, redshift))

    @cached_property
    def redshift_model(self) -> RedshiftModel:
        """What gives the distances and the velocities."""
        from darkmap.local.redshifts import RedshiftModel  # which other queries need not wait for

        return RedshiftModel(self)

    def sight_line(self, glon: float, glat: float, step: float | None = None) -> pd.DataFrame:
        """Return `at` for the positions `along` a Galactic direction."""
        return self.at(self.along(glon, glat, step))

    def along(self, glon: float, glat: float, step: float | None = None) -> np.ndarray:
        """Return positions in a Galactic direction, by default one a voxel, as far as the map reaches."""
        step = self.side / len(self.density) if step is None else float(in_mpch(step, self.h))
        if not self.side / MOST_POSITIONS < step <= self.side / 2:
            raise InputError(
                f"The step must be between {self.side / MOST_POSITIONS:g} and {self.side / 2:g} Mpc/h."
            )
        return galactic_positions(glon, glat, np.arange(step / 2, self.nested[0].side / 2, step))

    def mass(self, centres: ArrayLike, radius: float, *, samples: bool = False) -> pd.DataFrame:
        """Return the mass of all matter, in Msun/h, in spheres of a radius in Mpc/h."""
        radius = self._resolved(radius)

        def masses(level: MapLevel, points: np.ndarray) -> dict[str, ArrayLike]:
            spheres = sphere_weights(len(level.density), level.side, points, radius)
            drawn = (
                None
                if level.samples is None
                else np.array([spheres @ cube.ravel() for cube in level.samples])
            )
            return self._masses(radius, spheres @ level.density.ravel(), drawn, samples)

        points, levels, parts = self._points(centres), self._nested(radius), list[pd.DataFrame]()
        holding = np.sum([np.abs(points).max(axis=1) + radius <= level.side / 2 for level in levels], axis=0)
        self._require_inside(int(np.count_nonzero(holding)), len(points), "sphere", levels[0])
        for depth, level in enumerate(levels, 1):
            if len(inside := np.flatnonzero(holding == depth)):
                voxels = int((2 * self._resolved(radius, level) * len(level.density) / level.side) ** 3)
                parts += self._in_blocks(partial(masses, level), points, inside, voxels)
        return _where(points).join(pd.concat(parts))

    def group(self, name: str) -> np.ndarray:
        """Return where the map has a named group, or the group of any galaxy of its catalogue."""
        return find_group(name, self.directory, self.h)[0]

    def group_mass(self, names: str | Sequence[str], radius: float, *, samples: bool = False) -> pd.DataFrame:
        """Return `mass` around each group's own place in each sample. The position given is the median place.

        A map of format 1 does not know its groups' errors, so its spheres stay at the published positions.
        """
        names = [names] if isinstance(names, str) else names
        if "group_error" not in self.directory:
            return self.mass(list(map(self.group, names)), radius, samples=samples)
        radius, rows = self._resolved(radius), []
        levels = self._nested(radius)
        for name in names:
            position, error = (np.array([value]) for value in find_group(name, self.directory, self.h))
            furthest = np.abs(sight_points(position, error)).max() + radius
            level = [levels[0], *(one for one in levels if furthest <= one.side / 2)][-1]
            if np.abs(position).max() + radius <= self.side / 2 and level is self.outer:
                level = self.levels[0]
            found: dict[str, ArrayLike] = {}
            if np.abs(position).max() + radius <= levels[0].side / 2:
                self._resolved(radius, level)
                cubes = [level.density] if level.samples is None else level.samples
                means, places = around_groups(cubes, level.side, position, error, radius)
                found = self._masses(
                    radius, means.mean(axis=0), None if level.samples is None else means, samples
                )
                position = np.median(places, axis=0)
            rows.append(_where(position).assign(**found))
        table = pd.concat(rows, ignore_index=True)
        self._require_inside(table["mass"].count() if "mass" in table else 0, len(table), "sphere", levels[0])
        return table

    def mean_mass(self, radius: float) -> np.float64:
        """Return the mass of a sphere at the cosmic mean density."""
        return np.float64(4 / 3 * np.pi * radius**3 * self.omega_m * CRITICAL_DENSITY)

    def remarks(self, *, masses: bool) -> str:
        """Return what a reader of the answers must know of their intervals."""
        if self.samples_left_out:
            return "This folder lacks its samples.h5. For intervals, run darkmap predict."
        if not self.samples:
            return "This map has no samples, so no intervals."
        kinds = ("spheres", "dense_spheres", "groups") if masses else ("voxels", "radial_velocities")
        said = [describe_coverage(self.coverage, *kinds)]
        said += [
            f"Within {level.side / 2:g} Mpc/h: {describe_coverage(level.coverage, kinds[0])}"
            for level in self.levels[1:]
        ]
        if self.outer and not masses:
            said.append(f"Beyond {self.side / 2:g} Mpc/h: {describe_coverage(self.outer.coverage, *kinds)}")
        return " ".join(said + [NO_VELOCITY_INTERVALS] * (not masses and not has_velocities(self.coverage)))

    def _resolved(self, radius: float, level: MapLevel | None = None) -> float:
        radius, level = float(in_mpch(radius, self.h)), level or self.levels[-1]
        if not radius >= (least := level.side / len(level.density) / 2):
            raise InputError(f"A radius of {radius:g} Mpc/h is not resolved. Give {least:g} or more.")
        return radius

    def _masses(
        self, radius: float, expected: np.ndarray, drawn: np.ndarray | None, keep: bool
    ) -> dict[str, ArrayLike]:
        unit = self.mean_mass(radius)
        return {
            "radius": np.full(len(expected), radius),
            **_described("mass", unit * expected, None if drawn is None else unit * drawn, keep),
        }

    def _nested(self, radius: float) -> list[MapLevel]:
        """Return the levels from the largest. The outer one is left out for spheres that it does not resolve."""
        outer = self.outer
        return (
            [outer, *self.levels] if outer and radius >= outer.side / len(outer.density) / 2 else self.levels
        )

    def _points(self, positions: ArrayLike) -> np.ndarray:
        points = np.atleast_2d(in_mpch(positions, self.h))
        if points.ndim != 2 or points.shape[1] != 3 or len(points) > MOST_POSITIONS:
            raise InputError(
                f"Positions have the shape {points.shape}. Give (N, 3), with N up to {MOST_POSITIONS:,}."
            )
        return points

    def _in_blocks(self, ask: Ask, points: np.ndarray, rows: np.ndarray, voxels: int) -> list[pd.DataFrame]:
        size = max(BLOCK_VALUES // max(1 + self.sample_count, voxels), 1)
        blocks = in_blocks(rows, size)
        return list(map(pd.DataFrame, each(ask, (points[block] for block in blocks)), blocks))

    def _require_inside(self, inside: int, asked: int, what: str, largest: MapLevel) -> None:
        if not inside:
            coarse = " Further out, it resolves only larger spheres." * bool(
                self.outer and largest is not self.outer
            )
            raise InputError(
                f"No {what} lies within the cube of {self.folder}, which reaches {largest.side / 2:g} Mpc/h along "
                f"each supergalactic axis.{coarse} Lengths are in Mpc/h: multiply Mpc by {self.h:g}."
            )
        if inside < asked:
            log.warning("%d of %d %ss are blank or not within the cube", asked - inside, asked, what)


def _fields(
    fields: Sequence[Cubes], motion: np.ndarray, keep: bool, points: np.ndarray
) -> dict[str, ArrayLike]:
    """`fields` are the density and the flow, each followed by any samples. `motion` is added to the flow."""
    density, densities, flow, flows = (blended(cubes, points) if cubes else None for cubes in fields)
    assert density is not None and flow is not None
    found = _described("density", density[:, 0], None if densities is None else densities.T, keep)
    outward = (points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-30)).astype(np.float32)

    def components(values: np.ndarray) -> list[np.ndarray]:
        vectors = values.reshape(len(points), 3, -1)
        vectors += motion[:, None]
        return [np.einsum("pis,pi->sp", vectors, outward), *vectors.transpose(1, 2, 0)]

    samples = [None] * 4 if flows is None else components(flows)
    for name, (mean,), values in zip(VELOCITIES, components(flow), samples):
        found |= _described(name, mean, values, keep)
    return found


def _where(points: np.ndarray) -> pd.DataFrame:
    columns = [*points.T, *angles(to_galactic(points)), np.linalg.norm(points, axis=1)]
    return pd.DataFrame(dict(zip(("sgx", "sgy", "sgz", "glon", "glat", "distance"), columns)))


def _described(
    name: str, expected: np.ndarray, samples: np.ndarray | None, keep: bool
) -> dict[str, ArrayLike]:
    bounds: dict[str, ArrayLike] = {}
    if samples is not None:
        bounds |= intervals(samples) | ({"samples": list(samples.T)} if keep else {})
    return {name: expected, **{f"{name}_{key}": values for key, values in bounds.items()}}


def _summaries(drawn: Mapping[str, np.ndarray], sampled: bool, keep: bool) -> dict[str, ArrayLike]:
    """Describe values that are indexed [sample, object]. A map that is not `sampled` has one row of them."""
    described = (
        _described(name, one.mean(axis=0), one if sampled else None, keep) for name, one in drawn.items()
    )
    return {name: column for columns in described for name, column in columns.items()}
