"""Rows of an HDF5 dataset, for many threads at once."""

import math
from pathlib import Path

import h5py
import hdf5plugin  # noqa: F401  (registers Blosc, which CAMELS uses)
import numpy as np

from darkmap.errors import InputError
from darkmap.io.store import open_hdf5


class Column:
    """Where a dataset lies. h5py reads on one thread at a time, so contiguous floats are read without it."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self.path, self.name = Path(dataset.file.filename), dataset.name
        self.shape, self.dtype = dataset.shape, dataset.dtype
        whole = dataset.dtype.kind == "f" and dataset.id.get_storage_size() == dataset.nbytes
        self.offset = dataset.id.get_offset() if whole else None

    def __getitem__(self, rows: slice) -> np.ndarray:
        """Return consecutive rows as native floats."""
        if self.offset is None:
            with open_hdf5(self.path) as file:
                values = file[self.name][rows]
        else:
            (first, stop, _), width = rows.indices(self.shape[0]), math.prod(self.shape[1:])
            offset = self.offset + first * width * self.dtype.itemsize
            values = np.fromfile(self.path, self.dtype, (stop - first) * width, offset=offset)
            if len(values) < (stop - first) * width:
                raise InputError(f"{self.path} was cut short while it was being read. Fetch it again.")
        native = values.astype(np.float32 if self.dtype.itemsize == 4 else np.float64, copy=False)
        return native.reshape(-1, *self.shape[1:])
