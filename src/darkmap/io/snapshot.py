"""Dark matter particles of a snapshot, streamed in blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import h5py
import hdf5plugin  # noqa: F401  (registers Blosc, which CAMELS uses)
import numpy as np

from darkmap.errors import InputError
from darkmap.io import units
from darkmap.io.chunks import all_chunks, attribute, first_chunk, first_rows, require_same, require_whole
from darkmap.io.settings import LengthUnit
from darkmap.io.store import open_hdf5
from darkmap.io.units import Frame, read_frame
from darkmap.threads import prefetched

BLOCK_ROWS = 2**20
COORDINATES, MASSES = "PartType1/Coordinates", "PartType1/Masses"
VELOCITIES = ("PartType1/Velocities", "PartType1/Velocity")  # the second is EAGLE's name
FASTEST = 3e4  # km/s


class Block(NamedTuple):
    """Some particles of a chunk."""

    positions: np.ndarray
    """In units of `frame.length`."""
    masses: np.ndarray | None
    """Over `mass_unit`."""
    velocities: np.ndarray | None
    """Peculiar, in km/s."""


@dataclass(frozen=True)
class Snapshot:
    """A complete, checked set of chunks."""

    name: str
    frame: Frame
    paths: list[Path]
    counts: list[int]
    mass_unit: float | None
    """The first particle's stored mass, or None if all masses are equal."""
    particle_mass: float
    """In Msun/h, from the header's table; 0 if it has none."""
    velocities: str | None
    """The name of their dataset, if every chunk has it."""

    def blocks(self, chunks: Iterable[int], *, moving: bool = False) -> Iterator[Block]:
        """Yield the particles, with velocities if `moving`, reading one block ahead."""
        starts = ((chunk, row) for chunk in chunks for row in range(0, self.counts[chunk], BLOCK_ROWS))
        return prefetched(lambda start: self._read(*start, self.velocities if moving else None), starts)

    def _read(self, chunk: int, row: int, motion: str | None) -> Block:
        rows = slice(row, row + BLOCK_ROWS)
        with open_hdf5(self.paths[chunk]) as file:
            positions = _native(file[COORDINATES], rows)
            masses = _native(file[MASSES], rows) / self.mass_unit if self.mass_unit else None
            unit = units.particle_velocity_unit(file, self.frame.scale_factor) if motion else 0
            velocities = _native(file[motion], rows) * unit if motion else None
        box = self.frame.box / self.frame.length
        valid = -box <= positions.min() and positions.max() <= 2 * box
        valid &= velocities is None or np.abs(velocities).max() < FASTEST
        if not valid or (masses is not None and not 0 <= masses.min() <= masses.max() < np.inf):
            raise InputError(
                f"{self.paths[chunk]} has coordinates, velocities or masses that are not finite or are far "
                "out of range. The file is damaged: fetch it again."
            )
        return Block(positions, masses, velocities)


def open_snapshot(path: Path, *, length_unit: LengthUnit | None = None) -> Snapshot:
    """Check every header of the snapshot at `path`: a file, one chunk or the folder of chunks."""
    first = first_chunk(path)
    with open_hdf5(first) as file:
        frame = read_frame(file, length_unit)
        total = particle_total(file)
        paths = all_chunks(first, attribute(file, "Header/NumFilesPerSnapshot", default=1))
        name = attribute(file, "Header/SimulationName", default=str(first.resolve().parent))
        particle_mass = attribute(file, "Header/MassTable", default=(0, 0))[1] * units.mass_unit(file)
    if not total:
        raise InputError(f"{first} has no dark matter particles (PartType1). Name a snapshot that has them.")
    counts, contents, mass_unit, motion = [], [], None, list(VELOCITIES)
    for chunk in paths:
        with open_hdf5(chunk) as file:
            found = read_frame(file, length_unit).identity() | {"a particle total": particle_total(file)}
            require_same(chunk, found, first, frame.identity() | {"a particle total": total})
            counts.append(int(attribute(file, "Header/NumPart_ThisFile")[1]))
            contents.append(first_rows(file, COORDINATES, counts[-1]))
            motion = [dataset for dataset in motion if len(file.get(dataset, ())) == counts[-1]]
            if counts[-1] and not attribute(file, "Header/MassTable", default=(0, 0))[1] and MASSES in file:
                first_rows(file, MASSES, counts[-1])
                mass_unit = mass_unit or float(file[MASSES][0])
    require_whole(paths, counts, contents, total, "dark matter particles")
    name = name.decode() if isinstance(name, bytes) else name
    return Snapshot(name, frame, paths, counts, mass_unit, particle_mass, next(iter(motion), None))


def particle_total(file: h5py.File, kind: int = 1) -> int:
    """Return the particles of one type in the whole snapshot."""
    if "Header" in file and "NumPart_Total" not in file["Header"].attrs:
        raise InputError(
            f"{file.filename} has no NumPart_Total, so it is a cutout or a group catalogue. "
            "Name the snapshot of the whole box."
        )
    low = int(attribute(file, "Header/NumPart_Total")[kind])
    high = int(attribute(file, "Header/NumPart_Total_HighWord", default=[0] * 6)[kind])
    # A signed low word has overflowed if it is negative; a 64-bit one may hold the whole count.
    return low if low >= 2**32 else low % 2**32 + (high << 32)


def _native(dataset: h5py.Dataset, rows: slice) -> np.ndarray:
    return dataset[rows].astype(np.float32 if dataset.dtype.itemsize == 4 else np.float64, copy=False)
