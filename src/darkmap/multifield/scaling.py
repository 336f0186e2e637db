"""The scales of a network's inputs and outputs, fitted on the training simulations alone."""

from typing import Self

import numpy as np

from darkmap.multifield.map_sets import MapSet, Stacks
from darkmap.progress import progress
from darkmap.settings import Settings


class Scaling(Settings):
    """Each field's logarithm is standardised, and each parameter's range becomes [0, 1]."""

    relative: bool
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    parameters: tuple[str, ...]
    least: tuple[float, ...]
    span: tuple[float, ...]

    @classmethod
    def fit(cls, maps: MapSet, relative: bool) -> Self:
        """Read the training maps once."""
        rows, parameters = maps.rows("train"), maps.varied()
        blocks, sums = list(maps.blocks(rows)), np.zeros((2, len(maps.files)))
        for block in progress(blocks, "reading maps", len(blocks)):
            logs = maps.logs(block, relative=relative).astype(float)
            sums += logs.sum(axis=(0, 1, 2)), np.square(logs).sum(axis=(0, 1, 2))
        mean, square = sums / len(rows) / maps.pixels**2
        truth = maps.truth(rows, parameters)
        return cls(
            relative=relative,
            mean=tuple(mean),
            deviation=tuple(np.sqrt(np.maximum(square - mean**2, 1e-12))),
            parameters=tuple(parameters),
            least=tuple(truth.min(axis=0)),
            span=tuple(np.ptp(truth, axis=0)),
        )

    def inputs(self, maps: Stacks, rows: np.ndarray) -> np.ndarray:
        """Return the network's input for these maps."""
        mean, deviation = np.array([self.mean, self.deviation], np.float32)
        return (maps.logs(rows, relative=self.relative) - mean) / deviation

    def targets(self, maps: MapSet, rows: np.ndarray) -> np.ndarray:
        """Return their parameters on the network's scale."""
        return ((maps.truth(rows, self.parameters) - self.least) / self.span).astype(np.float32)


def transformed(maps: np.ndarray, symmetry: int) -> np.ndarray:
    """Apply one of the eight symmetries of the square to arrays of shape (..., pixels, pixels, fields)."""
    return np.rot90(np.flip(maps, -2) if symmetry >= 4 else maps, symmetry % 4, (-3, -2))
