"""The ways in which a user names a position. Plain numbers are in degrees and Mpc/h."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import astropy.units as u
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from darkmap.constants import LIGHT
from darkmap.errors import InputError
from darkmap.fields.frames import to_supergalactic, unit_vectors
from darkmap.local.maps.directory import find_group

# A query of one position should not wait for astropy's frames and tables, so functions import those themselves.
if TYPE_CHECKING:
    from astropy.coordinates import SkyCoord


def galactic_positions(
    glon: ArrayLike, glat: ArrayLike, distance: ArrayLike, h: float | None = None
) -> np.ndarray:
    """Return SGX, SGY and SGZ in Mpc/h for Galactic coordinates. A quantity in Mpc needs the map's `h`."""
    glon, glat, distance = _checked(glon, glat, distance, h)
    return to_supergalactic(unit_vectors(glon, glat)) * distance[..., None]


def equatorial_positions(
    ra: ArrayLike, dec: ArrayLike, distance: ArrayLike, h: float | None = None
) -> np.ndarray:
    """Return `galactic_positions` for ICRS coordinates."""
    from astropy.coordinates import SkyCoord

    ra, dec, distance = _checked(ra, dec, distance, h)
    sky = SkyCoord(ra, dec, unit="deg").galactic
    return galactic_positions(sky.l.deg, sky.b.deg, distance)


def group_position(name: str, h: float) -> np.ndarray:
    """Return the published position of a named group, whatever the letter case and spacing of its name."""
    return find_group(name, {}, h)[0]


def targets_at(coordinates: SkyCoord, redshift: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Return a table like that of `read_targets`. `redshift` has one entry, whose name gives its frame."""
    from astropy.coordinates import SkyCoord

    from darkmap.io.catalog_columns import BLANKS, SLOWEST

    kinds = ("v_helio", "v_cmb", "v_gsr", "z_helio", "z_cmb")
    if not isinstance(coordinates, SkyCoord) or len(redshift) != 1 or not set(redshift) <= set(kinds):
        raise InputError(
            f"Give a SkyCoord and one of {', '.join(kinds)}, as in distances(coordinates, z_cmb=0.01)."
        )
    ((name, values),) = redshift.items()
    quantity, sky = _quantity(values), coordinates.galactic
    plain = quantity.unit == u.one or quantity.unit.to_string() == "redshift"
    if not (plain or (name[0] == "v" and quantity.unit.is_equivalent("km/s"))):
        raise InputError(
            f"{name} cannot be in {quantity.unit}. Give km/s for a velocity, and no unit for a redshift."
        )
    speed = quantity.value * (LIGHT if name[0] == "z" else 1) if plain else quantity.to_value("km/s")
    speed = np.where(np.isin(speed, BLANKS["v_helio"]), np.nan, speed)
    if plain and name[0] == "v" and 0 < np.abs(np.nan_to_num(speed)).max(initial=0) < SLOWEST:
        raise InputError(
            f"The values of {name} look like redshifts. Give z_helio or z_cmb, or a quantity in km/s."
        )
    if len({np.size(speed), sky.size} - {1}) > 1:
        raise InputError(
            f"There are {sky.size} coordinates and {np.size(speed)} values of {name}. Give one for each."
        )
    columns = np.broadcast_arrays(*map(np.ravel, (sky.l.deg, sky.b.deg, speed)))
    return pd.DataFrame(dict(zip(("glon", "glat", f"v{name[1:]}"), columns)))


def in_mpch(lengths: ArrayLike, h: float | None) -> np.ndarray:
    """Return plain numbers as they are, and astropy quantities in Mpc/h."""
    quantity = _quantity(lengths)
    if quantity.unit == u.one:
        return np.asarray(quantity.value)
    if not quantity.unit.is_equivalent(u.Mpc):
        from astropy.cosmology.units import littleh  # which is slow to import

        return _converted(quantity, u.Mpc / littleh, "length")
    if h is None:
        raise InputError(
            f"A length in {quantity.unit} needs the map's h to become Mpc/h. Pass it, as in h=Map(...).h."
        )
    return _converted(quantity, u.Mpc, "length") * h


def read_objects(
    path: Path, mapped: Mapping[str, str], h: float, unit: str | None = None
) -> tuple[np.ndarray, pd.DataFrame | None]:
    """Return the position of each row of a table and, if some lack a distance, any redshifts as `read_targets` does."""
    from darkmap.io.targets import NoRedshiftError, open_objects, places_in, targets_in

    sheet = open_objects(path, mapped)
    positions = np.full((len(sheet.cells), 3), np.nan)
    for way in (ways := places_in(sheet, mapped, h, unit)):
        found = galactic_positions(*way.to_numpy().T) if "distance" in way else way.to_numpy()
        positions = np.where(np.isnan(positions).any(axis=1, keepdims=True), found, positions)
    try:
        return positions, targets_in(sheet, mapped) if np.isnan(positions).any() else None
    except NoRedshiftError as error:
        if ways:
            return positions, None
        raise InputError(
            f"{error} Or give it a distance: distance_mpc, distance_mpch, Dist or DM; or sgx, sgy and sgz."
        ) from None


def _quantity(values: ArrayLike) -> u.Quantity:
    """Rows of quantities keep their unit, and masked values become NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    elif isinstance(values, list | tuple) and values and isinstance(values[0], list | tuple):
        values = list(map(_quantity, values))
    return u.Quantity(values, dtype=float)


def _converted(quantity: u.Quantity, unit: u.UnitBase, kind: str) -> np.ndarray:
    if not quantity.unit.is_equivalent(unit):
        raise InputError(f"{quantity.unit} is no unit of {kind}. Give longitude, latitude, distance.")
    return np.asarray(quantity.to_value(unit))


def _checked(
    longitude: ArrayLike, latitude: ArrayLike, distance: ArrayLike, h: float | None
) -> tuple[np.ndarray, ...]:
    angles = [
        one.value if one.unit == u.one else _converted(one, u.deg, "angle")
        for one in map(_quantity, (longitude, latitude))
    ]
    columns = np.broadcast_arrays(*angles, in_mpch(distance, h))
    if np.any(np.abs(columns[1]) > 90) or np.any(columns[2] < 0):
        raise InputError(
            "A latitude is beyond 90 degrees, or a distance is negative. Give longitude, latitude, distance."
        )
    return tuple(columns)
