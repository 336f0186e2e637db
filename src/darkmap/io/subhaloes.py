"""A box's subhaloes, whatever their format, checked against its snapshot."""

from pathlib import Path

from darkmap.io.chunks import require_same
from darkmap.io.eagle import is_subfind, read_database, read_subfind
from darkmap.io.groups import Subhaloes, open_groups, read_groups
from darkmap.io.settings import LengthUnit
from darkmap.io.snapshot import Snapshot


def read_subhaloes(path: Path, snapshot: Snapshot, length_unit: LengthUnit | None = None) -> Subhaloes:
    """Read a Subfind catalogue of TNG or EAGLE, or a table in the columns of EAGLE's database."""
    if _is_table(path):
        return read_database(path, snapshot)
    found = read_subfind(path) if is_subfind(path) else read_groups(path, length_unit=length_unit)
    require_same(path, found.frame.identity(), snapshot.paths[0], snapshot.frame.identity())
    return found


def count_subhaloes(path: Path, snapshot: Snapshot, length_unit: LengthUnit | None = None) -> int:
    """Make the checks of `read_subhaloes`, on the headers alone where the catalogue is large."""
    if _is_table(path) or is_subfind(path):
        return len(read_subhaloes(path, snapshot).mass)
    files = open_groups(path, length_unit=length_unit)
    require_same(path, files.frame.identity(), snapshot.paths[0], snapshot.frame.identity())
    if files.particle_mass and snapshot.particle_mass:  # which tells a run from its dark twin
        ours, theirs = ({"a particle mass": source.particle_mass} for source in (files, snapshot))
        require_same(path, ours, snapshot.paths[0], theirs, tolerance=0.01)
    return files.count


def _is_table(path: Path) -> bool:
    return path.is_file() and path.suffix not in (".hdf5", ".h5")
