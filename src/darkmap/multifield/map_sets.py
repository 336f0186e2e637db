"""Stacks of maps on disk, read a few at a time as the logarithms that a network sees."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from darkmap.errors import InputError
from darkmap.io.camels import open_maps
from darkmap.io.labels import read_labels
from darkmap.io.layouts import DESCRIPTION
from darkmap.io.settings import cmd_maps
from darkmap.io.store import read_document
from darkmap.multifield.settings import COSMOLOGICAL, FIELDS, MAPS_PER_SIMULATION, Source
from darkmap.threads import in_blocks

Split = Literal["train", "validation", "test"]
BLOCK_PIXELS = 2**20
SPARSE = "Mstar"  # the one field with empty pixels


class Maps(ABC):
    """Numbered square maps of several fields."""

    fields: tuple[str, ...]
    count: int
    pixels: int

    @abstractmethod
    def values(self, rows: np.ndarray) -> np.ndarray:
        """Return the maps as stored, with the shape (rows, pixels, pixels, fields)."""

    def logs(self, rows: np.ndarray, *, relative: bool) -> np.ndarray:
        """Return `log_of` the maps. If `relative`, each is first divided by its mean."""
        maps = self.values(rows)
        return self.log_of(over_mean(maps) if relative else maps)

    def log_of(self, values: np.ndarray) -> np.ndarray:
        """Return log10 of values whose last axis is the field, after adding 1 to the stars."""
        return np.log10(values + np.array([field == SPARSE for field in self.fields], np.float32))

    def blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        """Return the rows in runs of a size that suits memory."""
        size = max(BLOCK_PIXELS // self.pixels**2 // len(self.fields), 1)
        return in_blocks(rows, size)


class Stacks(Maps):
    """One file for each field. The same row of every file shows the same slab."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.files, self.fields = files, tuple(files)
        (first, shape), *others = ((path, open_maps(path).shape) for path in files.values())
        for path, other in others:
            if other != shape:
                raise InputError(
                    f"{path} has the shape {other}, but {first} has {shape}. Give fields of the same slabs."
                )
        self.count, self.pixels = shape[:2]

    def values(self, rows: np.ndarray) -> np.ndarray:
        maps = np.empty((len(self.files), len(rows), self.pixels, self.pixels), np.float32)
        for stack, (field, path) in zip(maps, self.files.items()):
            stack[...] = open_maps(path)[rows]  # mapped anew, so that pages once read do not pile up
            least, most = stack.min(axis=(1, 2)), stack.max(axis=(1, 2))
            if len(
                bad := np.flatnonzero(~((least >= 0 if field == SPARSE else least > 0) & np.isfinite(most)))
            ):
                fault = (
                    "negative" if least[bad[0]] < 0 else "zero" if np.isfinite(most[bad[0]]) else "not finite"
                )
                raise InputError(
                    f"{path}, map {rows[bad[0]]}: a pixel of {field} is {fault}, and its logarithm is needed. "
                    "Give linear values, not logarithms or contrasts, and mend or remove that map."
                )
        return np.moveaxis(maps, 0, -1)


class MapSet(Stacks):
    """A suite's maps with their parameters."""

    def __init__(self, source: Source, fields: Sequence[str]) -> None:
        files = {field: source.folder / cmd_maps(field, source.name, source.set) for field in FIELDS}
        if lacking := [field for field in fields if not files[field].exists()]:
            present = ", ".join(field for field, path in files.items() if path.exists())
            raise InputError(
                f"{source.label} has no field {lacking[0]}: there is no {files[lacking[0]]}. Choose among {present}."
            )
        super().__init__({field: files[field] for field in fields})
        self.source, self.labels = source, read_labels(source.labels, source.set, source.parameters)
        if MAPS_PER_SIMULATION * len(self.labels) != self.count:
            raise InputError(
                f"{source.labels} lists {len(self.labels):,} simulations, which make {MAPS_PER_SIMULATION} maps each, "
                f"but {files[fields[0]]} holds {self.count:,} maps. Name the labels of these maps."
            )
        self.box = described(source.folder).get("box", source.box)

    def rows(self, split: Split) -> np.ndarray:
        """Return the maps of a split's simulations. With 1,000 of them, the splits are those of the paper."""
        source, count = self.source, len(self.labels)
        training = count - source.validation - source.test
        if training < 2 * (split == "train"):
            raise InputError(
                f"{source.labels} lists only {count} simulations. Lower the suite's validation and test."
            )
        order = np.random.RandomState(1).permutation(count)
        chosen = dict(zip(("train", "validation", "test"), np.split(order, [training, count - source.test])))[
            split
        ]
        return (np.sort(chosen)[:, None] * MAPS_PER_SIMULATION + np.arange(MAPS_PER_SIMULATION)).ravel()


class Suites(Maps):
    """One or more suites as one. Of several, only the cosmological parameters count, as feedback differs in meaning."""

    def __init__(self, sources: Sequence[Source], fields: Sequence[str]) -> None:
        first, *others = self.parts = [MapSet(source, fields) for source in sources]
        for other in others:
            self.require_like(other)
        self.starts = np.cumsum([0, *(part.count for part in self.parts)])
        self.fields, self.count, self.pixels, self.box = (
            first.fields,
            self.starts[-1],
            first.pixels,
            first.box,
        )
        self.periodic = all(source.periodic for source in sources)
        self.label = " and ".join(source.label for source in sources)
        self.labels = pd.concat([part.labels for part in self.parts], join="inner")
        if others:
            self.labels = self.labels.filter(COSMOLOGICAL)

    def require_like(self, other: MapSet) -> None:
        """Refuse maps of another size, and twins of the training simulations among those that are held out."""
        first = self.parts[0]
        for part in self.parts:
            ours, theirs = (one.labels.filter(COSMOLOGICAL).to_numpy() for one in (part, other))
            splits = {(one.source.validation, one.source.test) for one in (part, other)}
            if len(splits) > 1 and ours.size and np.array_equal(ours, theirs):
                raise InputError(
                    f"{part.source.labels} and {other.source.labels} list twin simulations, so one suite would train "
                    "on boxes that the other holds out. Give both the same validation and test, or another seed."
                )
        if other.pixels != first.pixels or not np.isclose(other.box, first.box, rtol=1e-3):
            raise InputError(
                f"{other.source.folder} has maps of {other.pixels} pixels over {other.box:g} Mpc/h, but "
                f"{first.source.folder} has {first.pixels} over {first.box:g}. Use suites that are alike in both."
            )

    def values(self, rows: np.ndarray) -> np.ndarray:
        if len(self.parts) == 1:
            return self.parts[0].values(rows)
        maps = np.empty((len(rows), self.pixels, self.pixels, len(self.fields)), np.float32)
        for part, start in zip(self.parts, self.starts):
            own = (start <= rows) & (rows < start + part.count)
            maps[own] = part.values(rows[own] - start)
        return maps

    def rows(self, split: Split) -> np.ndarray:
        """Return the maps of that split of every suite."""
        return np.concatenate([start + part.rows(split) for part, start in zip(self.parts, self.starts)])

    def truth(self, rows: np.ndarray, parameters: Sequence[str]) -> np.ndarray:
        """Return the named parameters of each map."""
        return self.labels[list(parameters)].to_numpy()[rows // MAPS_PER_SIMULATION]

    def varied(self) -> list[str]:
        """Return the parameters that differ among the training simulations."""
        spread = np.ptp(self.truth(self.rows("train"), list(self.labels)), axis=0)
        if not spread.any():
            raise InputError(
                f"No parameter varies in {' and '.join(str(part.source.labels) for part in self.parts)}. "
                "Train on a set such as LH. Several suites must all have Omega_m or sigma_8."
            )
        return list(self.labels.columns[spread > 0])


def over_mean(maps: np.ndarray) -> np.ndarray:
    """Divide each field of each map by its mean. An empty map stays empty."""
    mean = maps.mean(axis=(1, 2), keepdims=True, dtype=float).astype(np.float32)
    return maps / np.where(mean > 0, mean, 1)


def described(folder: Path) -> dict[str, float]:
    """Return the `box` and `scale_factor` of maps that darkmap made, and nothing for others."""
    return read_document(folder / DESCRIPTION).values if (folder / DESCRIPTION).exists() else {}


def transformed(maps: np.ndarray, symmetry: int) -> np.ndarray:
    """Apply one of the eight symmetries of the square to arrays of shape (..., pixels, pixels, fields)."""
    return np.rot90(np.flip(maps, -2) if symmetry >= 4 else maps, symmetry % 4, (-3, -2))
