"""The ways in which a user names a position."""

from pathlib import Path

import numpy as np
from astropy.coordinates import SkyCoord
from numpy.typing import ArrayLike

from darkmap.errors import InputError
from darkmap.fields.frames import to_supergalactic, unit_vectors
from darkmap.io.angles import read_angle
from darkmap.io.tables import read_sheet
from darkmap.local.landmarks import group_positions


def galactic_positions(glon: ArrayLike, glat: ArrayLike, distance: ArrayLike) -> np.ndarray:
    """Return SGX, SGY and SGZ for Galactic coordinates in degrees and distances in Mpc/h."""
    glon, glat, distance = _checked(glon, glat, distance)
    return to_supergalactic(unit_vectors(glon, glat)) * distance[..., None]


def equatorial_positions(ra: ArrayLike, dec: ArrayLike, distance: ArrayLike) -> np.ndarray:
    """Return SGX, SGY and SGZ for ICRS coordinates in degrees and distances in Mpc/h."""
    ra, dec, distance = _checked(ra, dec, distance)
    sky = SkyCoord(ra, dec, unit="deg").galactic
    return galactic_positions(sky.l.deg, sky.b.deg, distance)


def group_position(name: str, h: float) -> np.ndarray:
    """Return the position of a named group, whatever the letter case and spacing of its name."""
    groups = group_positions(h)
    for known, position in groups.items():
        if known.lower().replace(" ", "") == name.lower().replace(" ", ""):
            return position
    raise InputError(f"There is no group named {name}. Give its position, or one of {', '.join(groups)}.")


def read_positions(path: Path) -> np.ndarray:
    """Read a table of positions, in any format that a catalogue may have."""
    forms = {
        ("sgx", "sgy", "sgz"): lambda *columns: np.stack(columns, axis=1),
        ("glon", "glat", "distance"): galactic_positions,
        ("ra", "dec", "distance"): equatorial_positions,
    }
    sheet = read_sheet(path, {name for names in forms for name in names})

    def read(name: str) -> np.ndarray:
        if name in ("glon", "glat", "ra", "dec"):
            return read_angle(sheet, name, hours=name == "ra").to_numpy()
        return sheet.numbers(name)[name].to_numpy() * sheet.factor(name, {"mpc/h": 1})

    for names, convert in forms.items():
        if all(name in sheet for name in names):
            columns = list(map(read, names))
            try:
                return convert(*columns)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
    raise InputError(
        f"{path} needs the columns {'; or '.join(', '.join(names) for names in forms)}. Rename its own."
    )


def _checked(longitude: ArrayLike, latitude: ArrayLike, distance: ArrayLike) -> tuple[np.ndarray, ...]:
    columns = np.broadcast_arrays(longitude, latitude, distance)
    if np.any(np.abs(columns[1]) > 90) or np.any(columns[2] < 0):
        raise InputError(
            "A latitude is beyond 90 degrees, or a distance is negative. Give longitude, latitude, distance."
        )
    return tuple(columns)
