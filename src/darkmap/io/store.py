"""darkmap's own files: named arrays in HDF5 and documents in JSON, each with its provenance."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from darkmap.errors import InputError, unreadable
from darkmap.io.atomic import atomic
from darkmap.io.provenance import FIRST_FORMAT, Provenance, require_known_format
from darkmap.memory import require_memory

MAPPED_BYTES = 2**23  # larger arrays are memory-mapped
GADGET_RECORDS = {256, 8}  # the size of the first record in its binary formats 1 and 2


@dataclass(frozen=True)
class Stored:
    """The arrays and scalar attributes of a file, by name."""

    values: dict[str, Any]
    provenance: Provenance
    version: int = FIRST_FORMAT

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


@dataclass(frozen=True)
class OnDisk:
    """An array of which only the part that is asked for is read. A memory map would keep all that it has touched."""

    path: Path
    name: str
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, part: Any) -> np.ndarray:
        with open_hdf5(self.path) as file:
            return np.asarray(file[self.name][part])


@contextmanager
def open_hdf5(path: Path) -> Iterator[h5py.File]:
    """Open an HDF5 file for reading, and name it in any failure."""
    try:
        with h5py.File(path, "r") as file:
            yield file
    except KeyError as error:
        raise InputError(
            f"{path} is whole, but lacks something: {error.args[0]}. Add that, or check which file was meant."
        ) from error
    except OSError as error:
        raise InputError(f"{path} {_why_unreadable(path, error)}") from error


def _why_unreadable(path: Path, error: OSError) -> str:
    try:
        with path.open("rb") as stream:
            start = stream.read(4)
    except OSError as refusal:
        return f"cannot be opened ({refusal.strerror}). Check the path."
    if not start:
        return "is empty. Fetch or make it again."
    if h5py.is_hdf5(path):
        cause = "truncated" if "truncated" in str(error) else "damaged or in use"
        return f"is {cause} ({error}). Fetch or make it again."
    if {int.from_bytes(start, order) for order in ("little", "big")} & GADGET_RECORDS:
        return (
            "is in Gadget's binary format, and darkmap needs HDF5. Write it with SnapFormat 3, or convert it."
        )
    return "is not an HDF5 file. Unpack or convert it, or check which file was meant."


@contextmanager
def create_hdf5(path: Path) -> Iterator[h5py.File]:
    """Write without HDF5's buffers, which destructors flush: there a full disk goes unseen or ends in a crash."""
    with path.open("w+b") as stream:
        file = h5py.File(stream, "w", rdcc_nbytes=0)
        try:
            yield file
        except BaseException:
            with suppress(Exception):  # closing fails too on a full disk, and would hide the cause
                file.close()
            raise
        try:
            file.close()
        except SystemError as error:  # in which h5py wraps the stream's own error
            raise OSError(f"problem writing {path}") from error


def write_arrays(
    path: Path,
    values: Mapping[str, Any],
    provenance: Provenance,
    *,
    verified: bool = False,
    version: int = FIRST_FORMAT,
) -> None:
    """Write arrays as datasets and scalars as attributes.

    `verified` arrays carry checksums that every read tests, and cannot be memory-mapped.
    """
    with _created(path, provenance, version) as file:
        _store(file, values, verified)


def write_rows(
    path: Path,
    rows: Iterable[Mapping[str, np.ndarray]],
    count: int,
    provenance: Provenance,
    others: Mapping[str, Any] | None = None,
) -> None:
    """Write `count` sets of arrays, stacked along a new first axis, while only one is in memory."""
    with _created(path, provenance) as file:
        _store(file, others or {})
        for index, row in enumerate(rows):
            for name, value in row.items():
                file.require_dataset(name, (count, *value.shape), value.dtype)[index] = value


def _store(file: h5py.File, values: Mapping[str, Any], verified: bool = False) -> None:
    for name, value in values.items():
        if np.ndim(value):
            file.create_dataset(name, data=value, fletcher32=verified)
        else:
            file.attrs[name] = value


@contextmanager
def _created(path: Path, provenance: Provenance, version: int = FIRST_FORMAT) -> Iterator[h5py.File]:
    with atomic(path) as draft, create_hdf5(draft) as file:
        file.attrs.update(format_version=version, provenance=json.dumps(provenance))
        yield file


def read_arrays(path: Path, *, on_disk: bool = False) -> Stored:
    """Read what `write_arrays` or `write_rows` wrote."""
    with open_hdf5(path) as file:
        values = dict(file.attrs)
        require_known_format(path, version := int(values.pop("format_version")))
        for name, dataset in file.items():
            offset = dataset.id.get_offset()
            if on_disk:
                values[name] = OnDisk(path, name, dataset.shape)
            elif dataset.nbytes > MAPPED_BYTES and offset is not None:
                values[name] = np.asarray(np.memmap(path, dataset.dtype, "r", offset, dataset.shape))
            else:
                require_memory(
                    dataset.nbytes, f"The array {name} of {path}", "If that is absurd, the file is damaged."
                )
                values[name] = dataset[()]
        return Stored(values, json.loads(values.pop("provenance")), version)


def write_document(
    path: Path, content: Mapping[str, Any], provenance: Provenance, version: int = FIRST_FORMAT
) -> None:
    """Write JSON. A number that is undefined becomes null."""
    document = {"format_version": version, **content, "provenance": provenance}
    strict = json.loads(
        json.dumps(document, default=lambda array: array.tolist()), parse_constant=lambda _: None
    )
    with atomic(path) as draft:
        draft.write_text(json.dumps(strict, indent=2) + "\n")


def read_document(path: Path) -> Stored:
    """Read what `write_document` wrote."""
    try:
        values = json.loads(path.read_bytes())
        require_known_format(path, version := int(values.pop("format_version")))
        return Stored(values, values.pop("provenance"), version)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise unreadable(path, error, "a document of darkmap's", isinstance(error, ValueError)) from error
