"""A map in astropy's terms: coordinates and quantities go in, and tables with units come out."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import astropy.units as u
import numpy as np
import pandas as pd
from astropy.coordinates import SkyCoord, UnitSphericalRepresentation
from astropy.table import QTable

from darkmap.errors import InputError
from darkmap.local import query
from darkmap.local.environment import Environment, smoothed_name
from darkmap.local.places import galactic_positions, in_mpch, targets_at
from darkmap.local.query import Frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

type Where = SkyCoord | u.Quantity | str | Sequence[str]

# The unit of each column, by the start of its name, and whether the map holds it times h.
UNITS = {
    r"distance_mpc|comoving_mpc|solution_\d_mpc": (u.Mpc, False),
    r"sg[xyz]|distance|radius": (u.Mpc, True),
    r"mass": (u.Msun, True),
    r"glon|glat": (u.deg, False),
    r"v_": (u.km / u.s, False),
    r"h0": (u.km / u.s / u.Mpc, False),
    r"d_factor": (u.GeV / u.cm**2, False),
    r"j_factor": (u.GeV**2 / u.cm**5, False),
}


class Map:
    """The map in a folder. Each answer is a table with a row for each object, in Mpc and Msun at the map's `h`.

    A place is a SkyCoord with a distance, one or more names of groups or galaxies, or a quantity of SGX, SGY and SGZ.
    A quantity's own column is its expected value, and NAME_median, NAME_lower_68 and so on follow it. With
    `samples=True`, NAME_samples has its value in each posterior sample. What lies outside the map is NaN.
    """

    def __init__(self, folder: Path | str) -> None:
        self.plain = query.Map(folder)
        """The same map in plain numbers, with lengths in Mpc/h."""
        self.h, self.coverage, self.samples = self.plain.h, self.plain.coverage, self.plain.samples
        self.levels, self.outer = self.plain.levels, self.plain.outer

    def __repr__(self) -> str:
        return (
            "\n  ".join([f"<darkmap.Map {str(self.plain.folder)!r}", *self.plain.describe().splitlines()])
            + ">"
        )

    def at(
        self,
        where: Where,
        *,
        frame: Frame = "galactic",
        smoothing: u.Quantity | None = None,
        web: u.Quantity | None = None,
        aperture: u.Quantity | None = None,
        samples: bool = False,
        **redshift: Any,
    ) -> QTable:
        """Return the density over the cosmic mean and the velocity, by default relative to the Milky Way.

        `smoothing` adds the density smoothed by each of these Gaussians, `web` the probability of void, sheet, filament
        and knot at that smoothing, and `aperture` the D and J factors in a cone of that radius. For galaxies without a
        distance, give one of v_helio, v_cmb, v_gsr, z_helio and z_cmb.
        """
        if unknown := [name for name in redshift if name[:2] not in ("v_", "z_") and name != "z"]:
            raise TypeError(f"at() has no argument {unknown[0]}")
        scales = [] if smoothing is None else np.ravel(self._mpch(smoothing, "smoothing")).tolist()
        environment = Environment(
            scales,
            None if web is None else self._length(web, "web"),
            None if aperture is None else float(_with_unit(aperture, "aperture", u.deg).to_value(u.deg)),
        )
        if redshift:
            found = self.plain.at_redshifts(targets_at(where, redshift), frame, environment, samples=samples)
        else:
            found = self.plain.at(self._positions(where), frame, environment, samples=samples)
        for scale in scales:
            found.columns = found.columns.str.replace(
                smoothed_name(scale), smoothed_name(scale / self.h, "mpc")
            )
        return self._table(found, where)

    def mass(self, where: Where, radius: u.Quantity, *, samples: bool = False) -> QTable:
        """Return the mass of all matter in spheres. That of a named group follows its place in each sample."""
        radius = self._length(radius, "radius")
        if names := _names(where):
            return self._table(self.plain.group_mass(names, radius, samples=samples), where)
        return self._table(self.plain.mass(self._positions(where), radius, samples=samples))

    def sight_line(self, towards: SkyCoord | str, step: u.Quantity | None = None, **options: Any) -> QTable:
        """Return `at` along a direction, as far as the map reaches. `options` are those of `at`."""
        sky = (self.coordinates(towards)[0] if isinstance(towards, str) else towards).galactic
        if sky.size != 1:
            raise InputError(f"There are {sky.size} directions. Give one for a sight line.")
        length = None if step is None else self._length(step, "step")
        return self.at(self.plain.along(sky.l.deg, sky.b.deg, length) / self.h * u.Mpc, **options)

    def coordinates(self, names: str | Sequence[str]) -> SkyCoord:
        """Return where the map has named groups, or the groups of galaxies of its catalogue."""
        x, y, z = self._positions(names).T / self.h * u.Mpc
        cartesian = SkyCoord(sgx=x, sgy=y, sgz=z, frame="supergalactic", representation_type="cartesian")
        return SkyCoord(cartesian, representation_type="spherical")

    def distances(self, coordinates: SkyCoord, *, h0: u.Quantity | None = None, **redshift: Any) -> QTable:
        """Return luminosity distances, given one of v_helio, v_cmb, v_gsr, z_helio and z_cmb."""
        return self._table(self.plain.distances(coordinates, h0=h0, **redshift))

    def velocities(self, coordinates: SkyCoord, **redshift: Any) -> QTable:
        """Return `v_pec` in the CMB frame, `v_pec_error` and `z_cosmological`, for the same input."""
        return self._table(self.plain.velocities(coordinates, **redshift))

    def covariance(self, coordinates: SkyCoord, **redshift: Any) -> u.Quantity:
        """Return the covariance of `v_pec`."""
        return self.plain.covariance(coordinates, **redshift) * (u.km / u.s) ** 2

    def plot_slice(
        self,
        plane: str = "xy",
        *,
        side: u.Quantity | None = None,
        offset: u.Quantity = 0 * u.Mpc,
        thickness: u.Quantity | None = None,
        sample: int | None = None,
        flow: bool = True,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw a supergalactic slab of the expected density or of one sample, with the flow and the named groups."""
        from darkmap.local.results.figures.views import draw_slab

        width = self.plain.side if side is None else self._length(side, "side")
        depth = width / 10 if thickness is None else self._length(thickness, "thickness")
        return draw_slab(self.plain, plane, width, self._length(offset, "offset"), depth, sample, flow, ax)

    def plot_sky(
        self,
        inner: u.Quantity = 1 * u.Mpc,
        outer: u.Quantity | None = None,
        *,
        sample: int | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw the mean density through a shell, in Galactic coordinates."""
        from darkmap.local.results.figures.views import draw_shell

        far = self.plain.side / 2 if outer is None else self._length(outer, "outer")
        return draw_shell(self.plain, self._length(inner, "inner"), far, sample, ax)

    def _length(self, length: u.Quantity, name: str) -> float:
        if (values := self._mpch(length, name)).size != 1:
            raise InputError(f"{name} has {values.size} values. Give one.")
        return float(values.item())

    def _mpch(self, length: u.Quantity, name: str) -> np.ndarray:
        return in_mpch(_with_unit(length, name, u.Mpc), self.h)

    def _positions(self, where: Where) -> np.ndarray:
        if names := _names(where):
            return np.array([self.plain.group(name) for name in names])
        if isinstance(where, list | tuple) and where and all(isinstance(one, SkyCoord) for one in where):
            return np.vstack([self._positions(one) for one in where])
        if not isinstance(where, SkyCoord):
            return self._mpch(where, "A position")
        if isinstance(where.data, UnitSphericalRepresentation):
            raise InputError(
                "These coordinates have no distance. Give the SkyCoord one, or a redshift such as z_helio=."
            )
        sky = where.galactic.spherical
        return galactic_positions(sky.lon, sky.lat, sky.distance, self.h).reshape(-1, 3)

    def _table(self, found: pd.DataFrame, where: Where = ()) -> QTable:
        table = QTable({"name": names} if (names := _names(where)) else {})
        for name, column in found.items():
            values = column.to_numpy(str) if name == "flag" else column.to_numpy()
            if name.endswith("_samples"):  # a blank row has one NaN
                values = np.stack(np.broadcast_arrays(*values))
            unit, has_h = next((one for start, one in UNITS.items() if re.match(start, name)), (None, False))
            table[name] = values * unit / self.h**has_h if unit else values
            table[name].info.format = None if name == "flag" else ".7g" if name == "z_cosmological" else ".4g"
        table.meta |= {"h": self.h} | {key: self.plain.provenance[key] for key in ("catalog", "simulation")}
        return table


def _names(where: Where) -> list[str]:
    if isinstance(where, SkyCoord | u.Quantity):
        return []
    names = [where] if isinstance(where, str) else list(where)
    return names if all(isinstance(name, str) for name in names) else []


def _with_unit(values: Any, name: str, usual: u.UnitBase) -> u.Quantity:
    quantity = u.Quantity(values)
    if quantity.unit == u.one or (usual == u.deg and not quantity.unit.is_equivalent(usual)):
        raise InputError(f"{name} needs a unit such as u.{usual}. Map.plain takes plain numbers, in Mpc/h.")
    return quantity
