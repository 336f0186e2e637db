"""The scales of a network's inputs and outputs, fitted on the training simulations alone."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from darkmap.multifield.map_sets import Maps, Suites, transformed
from darkmap.multifield.posterior import Prior
from darkmap.multifield.settings import MAPS_PER_SIMULATION, Method
from darkmap.multifield.summaries import Kind, Summaries, joined
from darkmap.progress import progress
from darkmap.settings import Settings

FURTHEST = 8  # deviations, so that one rare summary cannot swamp the rest


class Scaling(Settings):
    """Each field's logarithm and each summary is standardised, and each parameter's range becomes [0, 1]."""

    relative: bool
    periodic: bool = True
    mean: tuple[float, ...] = ()
    deviation: tuple[float, ...] = ()
    """Of the fields, if the network sees the maps themselves."""
    summaries: tuple[Kind, ...] = ()
    summary_mean: tuple[float, ...] = ()
    summary_deviation: tuple[float, ...] = ()
    parameters: tuple[str, ...]
    least: tuple[float, ...]
    span: tuple[float, ...]
    logarithmic: tuple[str, ...] = ()
    """The parameters whose `least` and `span` are those of the natural logarithm."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if (stored := dict(stored)).pop("statistics", False):
            stored |= {f"summary_{key}": stored.pop(key) for key in ("mean", "deviation")}
            stored["summaries"] = ["format_1"]
        return stored

    @classmethod
    def fit(cls, maps: Suites, method: Method, summaries: Summaries) -> Self:
        """Take the training maps' summaries, and read those maps once."""
        rows, parameters, scales = maps.rows("train"), maps.varied(), dict[str, Any]()
        if method.network.architecture != "statistics":
            blocks, sums = maps.blocks(rows), np.zeros((2, 1))
            for block in progress(blocks, "reading maps", len(blocks)):
                logs = maps.logs(block, relative=method.relative).astype(float)
                sums = np.add(sums, [(logs**power).mean(axis=(1, 2)).sum(axis=0) for power in (1, 2)])
            mean, square = sums / len(rows)
            scales |= {"mean": mean, "deviation": np.sqrt(np.maximum(square - mean**2, 1e-12))}
        if summaries:
            table = joined(summaries).astype(float)
            scales |= {"summary_mean": table.mean(axis=0), "summary_deviation": table.std(axis=0).clip(1e-4)}
        labels = maps.truth(rows[::MAPS_PER_SIMULATION], parameters)
        plain = Prior(labels.min(axis=0), labels.max(axis=0), np.zeros(len(parameters), bool))
        prior = Prior.fit(labels) if method.calibrated else plain
        return cls(
            relative=method.relative,
            periodic=maps.periodic,
            summaries=tuple(summaries),
            parameters=tuple(parameters),
            least=tuple(prior.least),
            span=tuple(prior.most - prior.least),
            logarithmic=tuple(np.compress(prior.logarithmic, parameters)),
            **{name: tuple(values) for name, values in scales.items()},
        )

    @property
    def prior(self) -> Prior:
        """The parameters' ranges."""
        logarithmic = np.array([name in self.logarithmic for name in self.parameters])
        return Prior(np.array(self.least), np.add(self.least, self.span), logarithmic)

    def standard(self, summaries: Summaries, count: int) -> np.ndarray:
        """Return the standardised summaries of so many maps. There are no columns if the network takes none."""
        table = joined(summaries, self.summaries) if self.summaries else np.empty((count, 0))
        return (
            ((table - self.summary_mean) / self.summary_deviation)
            .clip(-FURTHEST, FURTHEST)
            .astype(np.float32)
        )

    def inputs(
        self, maps: Maps, rows: np.ndarray, standard: np.ndarray, views: Sequence[int] = (0,)
    ) -> list[np.ndarray]:
        """Return what the network takes of the maps and of their `standard` summaries, in each symmetry in turn."""
        inputs = []
        if self.mean:
            mean, deviation = np.array([self.mean, self.deviation], np.float32)
            logs = (maps.logs(rows, relative=self.relative) - mean) / deviation
            inputs.append(np.concatenate([transformed(logs, symmetry) for symmetry in views]))
        return inputs + [np.tile(standard[:, None, None], (len(views), 1, 1, 1))] * bool(self.summaries)

    def targets(self, maps: Suites, rows: np.ndarray) -> np.ndarray:
        """Return the maps' parameters on the network's scale."""
        return self.prior.shares(maps.truth(rows, self.parameters)).astype(np.float32)
