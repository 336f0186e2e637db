"""Running sums over realizations of the distance moduli, and the statistics that follow from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from darkmap.fields.logarithms import log10
from darkmap.fields.shells import angular_power, column_densities, degrade
from darkmap.local.settings import Sky
from darkmap.threads import over_items


@dataclass
class Sums:
    """Sums in float64, which add across jobs. Those named log_* hold the sum and the sum of squares."""

    sky: Sky
    side: float
    totals: dict[str, np.ndarray]

    @classmethod
    def combine(cls, sky: Sky, side: float, parts: Iterable[Mapping[str, np.ndarray]] = ()) -> Self:
        """Return the sum of the `totals` of several jobs."""
        sums = cls(sky, side, {})
        for part in parts:
            for name, value in part.items():
                sums._add(name, value)
        return sums

    def add(self, log_density: np.ndarray, density: np.ndarray) -> None:
        """Add a batch of cubes."""
        columns = column_densities(density, self.side, self.sky.within(self.side), self.sky.nside)
        self._add("count", len(density))
        self._add_moments("log_density", log_density)
        self._add_moments("log_column", log10(columns))
        self._add_moments("log_coarse", log10(coarsen(columns, self.sky)))
        resolved = degrade(columns, self._power_nside(density.shape[-1]))
        self._add("column", resolved.sum(axis=0, dtype=float))
        self._add("power", sum(map(self._power, resolved)))

    def moments(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the standard deviation of one of the log_* sums."""
        count = self.totals["count"]
        mean, square = self.totals[name] / count
        return mean, np.sqrt(np.maximum(square - mean**2, 0) * count / (count - 1))

    def scatter_power(self) -> np.ndarray:
        """Return, for each shell, the mean C_l of a realization's difference from the mean map."""
        count = self.totals["count"]
        return self.totals["power"] / count - self._power(self.totals["column"] / count)

    def _power_nside(self, cells: int) -> int:
        """Return a resolution whose pixels are half a voxel wide at the face of the cube."""
        return min(1 << (cells - 1).bit_length(), self.sky.nside)

    @staticmethod
    def _power(maps: np.ndarray) -> np.ndarray:
        return np.array([angular_power(sky, round((len(sky) / 12) ** 0.5)) for sky in maps])

    def _add(self, name: str, value: np.ndarray | int) -> None:
        self.totals[name] = self.totals.get(name, 0) + np.asarray(value)

    def _add_moments(self, name: str, batch: np.ndarray) -> None:
        if name not in self.totals:
            self.totals[name] = np.zeros((2, *batch.shape[1:]))
        over_items(
            _accumulate, batch[0].size, batch.reshape(len(batch), -1), self.totals[name].reshape(2, -1)
        )


def coarsen(columns: np.ndarray, sky: Sky) -> np.ndarray:
    """Average each shell over its coarse pixels. All come at the finest coarse resolution, values repeated."""
    finest = max(sky.coarse_nsides)
    shells = zip(np.moveaxis(degrade(columns, finest), -2, 0), sky.coarse_nsides)
    return np.stack(
        [degrade(maps, nside).repeat((finest // nside) ** 2, axis=-1) for maps, nside in shells], axis=-2
    )


@numba.njit(cache=True, nogil=True)
def _accumulate(start: int, stop: int, batch: np.ndarray, totals: np.ndarray) -> None:
    for first in range(start, stop, 4096):  # in blocks that stay in the cache
        last = min(first + 4096, stop)
        sums, squares = totals[0, first:last], totals[1, first:last]
        for row in range(len(batch)):
            values = batch[row, first:last]
            for index in range(last - first):
                value = np.float64(values[index])
                sums[index] += value
                squares[index] += value * value
