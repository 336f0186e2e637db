"""The ways in which a user names a position. Plain numbers are in degrees and Mpc/h."""

from collections.abc import Mapping
from pathlib import Path

import astropy.units as u
import numpy as np
import pandas as pd
from astropy.coordinates import SkyCoord
from numpy.typing import ArrayLike

from darkmap.constants import LIGHT
from darkmap.errors import InputError
from darkmap.fields.frames import to_supergalactic, unit_vectors
from darkmap.io.catalog_columns import BLANKS, SLOWEST
from darkmap.io.sheet import Sheet
from darkmap.local.maps.directory import find_group

DISTANCE_COLUMNS = {"distance_mpch": "mpc/h", "distance_mpc": "mpc", "distance": None}  # with their units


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
    ra, dec, distance = _checked(ra, dec, distance, h)
    sky = SkyCoord(ra, dec, unit="deg").galactic
    return galactic_positions(sky.l.deg, sky.b.deg, distance)


def group_position(name: str, h: float) -> np.ndarray:
    """Return the published position of a named group, whatever the letter case and spacing of its name."""
    return find_group(name, {}, h)[0]


def targets_at(coordinates: SkyCoord, redshift: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Return a table like that of `read_targets`. `redshift` has one entry, whose name gives its frame."""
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


def read_positions(path: Path, h: float, unit: str | None = None) -> np.ndarray:
    """Read a table of positions, in any format that a catalogue may have. `unit` is that of lengths that state none."""
    skies = {("glon", "glat"): galactic_positions, ("ra", "dec"): equatorial_positions}
    axes = ("sgx", "sgy", "sgz")
    sheet = Sheet(path, {*axes, *DISTANCE_COLUMNS, *(name for pair in skies for name in pair)})
    factors = {"mpc/h": 1, "mpc": h, "kpc": h / 1e3, "pc": h / 1e6}

    def length(name: str, usual: str | None) -> np.ndarray:
        if not (usual := sheet.units.get(name) or usual):
            raise InputError(
                f"{path} does not say whether {sheet.titles[name]} is in Mpc or in Mpc/h. Give --distance-unit Mpc "
                "or --distance-unit Mpc/h, or name the column distance_mpc or distance_mpch."
            )
        # The first unit is that of a column that states none.
        allowed = [implied] if (implied := DISTANCE_COLUMNS.get(name)) else [usual.lower(), *factors]
        return sheet.numbers(name, {key: factors[key] for key in allowed if key in factors}).to_numpy()

    if all(name in sheet for name in axes):
        return np.stack([length(name, unit or "mpc/h") for name in axes], axis=1)
    for pair, convert in skies.items():
        for name, implied in DISTANCE_COLUMNS.items():
            if all(column in sheet for column in (*pair, name)):
                longitude, latitude = (sheet.angle(angle, hours=angle == "ra").to_numpy() for angle in pair)
                distance = length(name, implied or unit)
                try:
                    return convert(longitude, latitude, distance)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
    raise InputError(
        f"{path} needs the columns sgx, sgy and sgz; or glon and glat, or ra and dec, with distance_mpc or "
        "distance_mpch. Rename its own."
    )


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
