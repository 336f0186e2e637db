"""Settings that say where a simulation's files are."""

from pathlib import Path
from typing import Literal

from darkmap.settings import Settings

LengthUnit = Literal["kpc/h", "Mpc/h", "kpc", "Mpc"]


class SimulationFiles(Settings):
    """A box at z = 0 on disk."""

    snapshot: Path
    """A snapshot file, one of its chunks, or their folder."""
    groups: Path
    """The folder of the group catalogue, such as output/groups_099."""
    length_unit: LengthUnit | None = None
    """Needed only where the files state none, and it is not kpc/h."""
