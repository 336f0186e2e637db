"""The scales of a network's inputs and outputs, fitted on the training simulations alone."""

from typing import Self

import numpy as np

from darkmap.multifield.map_sets import MapSet, Stacks
from darkmap.progress import progress
from darkmap.settings import Settings

FURTHEST = 8  # deviations, so that one rare statistic cannot swamp the rest


class Scaling(Settings):
    """Each field's logarithm, or each of its statistics, is standardised, and each parameter's range becomes [0, 1]."""

    relative: bool
    statistics: bool = False
    periodic: bool = True
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    parameters: tuple[str, ...]
    least: tuple[float, ...]
    span: tuple[float, ...]

    @classmethod
    def fit(cls, maps: MapSet, relative: bool, statistics: bool = False) -> Self:
        """Read the training maps once."""
        rows, parameters = maps.rows("train"), maps.varied()
        blocks, sums, periodic = list(maps.blocks(rows)), np.zeros((2, 1)), maps.source.periodic
        for block in progress(blocks, "reading maps", len(blocks)):
            seen = _unscaled(maps, block, relative, statistics, periodic).astype(float)
            sums = np.add(sums, [(seen**power).mean(axis=(1, 2)).sum(axis=0) for power in (1, 2)])
        mean, square = sums / len(rows)
        truth = maps.truth(rows, parameters)
        return cls(
            relative=relative,
            statistics=statistics,
            periodic=periodic,
            mean=tuple(mean),
            deviation=tuple(np.sqrt(np.maximum(square - mean**2, 1e-12))),
            parameters=tuple(parameters),
            least=tuple(truth.min(axis=0)),
            span=tuple(np.ptp(truth, axis=0)),
        )

    def inputs(self, maps: Stacks, rows: np.ndarray) -> np.ndarray:
        """Return the network's input for these maps."""
        mean, deviation = np.array([self.mean, self.deviation], np.float32)
        inputs = (_unscaled(maps, rows, self.relative, self.statistics, self.periodic) - mean) / deviation
        return inputs.clip(-FURTHEST, FURTHEST) if self.statistics else inputs

    def targets(self, maps: MapSet, rows: np.ndarray) -> np.ndarray:
        """Return their parameters on the network's scale."""
        return ((maps.truth(rows, self.parameters) - self.least) / self.span).astype(np.float32)


def _unscaled(maps: Stacks, rows: np.ndarray, relative: bool, statistics: bool, periodic: bool) -> np.ndarray:
    if statistics:
        return maps.summary_statistics(rows, relative=relative, periodic=periodic)
    return maps.logs(rows, relative=relative)


def transformed(maps: np.ndarray, symmetry: int) -> np.ndarray:
    """Apply one of the eight symmetries of the square to arrays of shape (..., pixels, pixels, fields)."""
    return np.rot90(np.flip(maps, -2) if symmetry >= 4 else maps, symmetry % 4, (-3, -2))
