"""The length unit and cosmology of Gadget, AREPO, EAGLE and SWIFT files."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import h5py
import numpy as np

from darkmap.errors import InputError
from darkmap.io.chunks import attribute

if TYPE_CHECKING:  # pydantic is slow to import
    from darkmap.io.settings import LengthUnit

MPC_IN_CM = 3.085678e24
SOLAR_MASS_IN_G = 1.989e33
GADGET_MASS = 1e10  # Msun/h
GEV_PER_CM3 = 1.115416e57 / MPC_IN_CM**3  # in one Msun/Mpc^3


@dataclass(frozen=True)
class Frame:
    """What every file of one output must agree on."""

    box: float
    """Side in comoving Mpc/h."""
    length: float
    """Comoving Mpc/h in one unit of the file."""
    scale_factor: float
    h: float
    omega_m: float

    def identity(self) -> dict[str, float]:
        """Return the values that tell outputs apart, under the names that users know."""
        return {
            "a box side (Mpc/h)": self.box,
            "a scale factor": self.scale_factor,
            "HubbleParam": self.h,
            "Omega0": self.omega_m,
        }


def read_frame(file: h5py.File, unit: LengthUnit | None = None) -> Frame:
    """Read a file's frame. Without `unit` or a unit in the file, lengths are in Gadget's kpc/h."""
    h = attribute(file, "Header/HubbleParam", "Parameters/HubbleParam", "Cosmology/h")
    swift_length = attribute(file, "Units/Unit length in cgs (U_L)", default=0)
    if unit:
        length = (1e-3 if unit.startswith("k") else 1) * (1 if unit.endswith("/h") else h)
    elif swift_length:
        length = _in_mpc(swift_length) * h
    else:
        places = (f"{group}/UnitLength_in_cm" for group in ("Header", "Parameters", "Units"))
        length = _in_mpc(attribute(file, *places, default=1e-3 * MPC_IN_CM))
    sides = np.atleast_1d(attribute(file, "Header/BoxSize"))
    if not (np.all(sides == sides[0]) and 0 < sides[0] < np.inf):
        raise InputError(f"{file.filename} has BoxSize {sides}. darkmap needs a periodic cube.")
    omega_m = attribute(file, "Header/Omega0", "Parameters/Omega0", "Cosmology/Omega_m")
    redshift = attribute(file, "Header/Redshift")
    return Frame(float(sides[0] * length), length, 1 / (1 + redshift), h, omega_m)


def mass_unit(file: h5py.File) -> float:
    """Return the Msun/h in one unit of a Gadget-like file."""
    return _stated(file, "UnitMass_in_g", 1.989e43) * GADGET_MASS


def velocity_unit(file: h5py.File) -> float:
    """Return the km/s in one unit of a Gadget-like file."""
    return _stated(file, "UnitVelocity_in_cm_per_s", 1e5)


def particle_velocity_unit(file: h5py.File, scale_factor: float) -> float:
    """Return the peculiar km/s in one unit of a snapshot's velocities. All but SWIFT divide by sqrt(a)."""
    if time := attribute(file, "Units/Unit time in cgs (U_t)", default=0):
        return float(f"{attribute(file, 'Units/Unit length in cgs (U_L)') / time / 1e5:.5g}")
    return velocity_unit(file) * scale_factor**0.5


def _stated(file: h5py.File, name: str, usual: float) -> float:
    """Return a unit over its usual value. Codes differ in the last digits of the solar mass."""
    places = (f"{group}/{name}" for group in ("Header", "Parameters", "Units"))
    return float(f"{attribute(file, *places, default=usual) / usual:.3g}")


def _in_mpc(centimetres: float) -> float:
    # Codes differ in the last digits of the parsec.
    return float(f"{centimetres / MPC_IN_CM:.5g}")
