"""The outer level of a map, and how its samples and those of the cube within it are made one universe."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from darkmap.fields.cubes import embedded, gather, voxel_positions
from darkmap.io.products import MAP_FORMAT
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_arrays
from darkmap.local.network.outer_model import OuterModel, mapped
from darkmap.local.network.predictor import Prediction, Sample
from darkmap.local.outer.reconstruction import Reconstruction
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.survey.matching import observer_of


class OuterInference:
    """The outer model in a folder, applied to a catalogue and a redshift survey in K."""

    def __init__(self, folder: Path, catalog: Table, survey: Table) -> None:
        self.model, self.observer = OuterModel(folder), observer_of(survey)
        self.sample = RedshiftSample.from_tables(catalog, survey)
        self.name = " with ".join(
            [catalog.meta["name"]] * (not survey.meta.get("joined")) + [survey.meta["name"]]
        )
        self.model.card.survey.require_like(self.sample, self.name, str(folder.parent))
        self.predictor = self.model.predictor()
        self.side = self.predictor.channels.side

    @cached_property
    def _mapped(self) -> tuple[Prediction, Reconstruction, dict[str, Any]]:
        return next(mapped(self.predictor, [self.sample]))

    @property
    def prediction(self) -> Prediction:
        """The means, with the flow in the CMB frame."""
        return self._mapped[0]

    def write_sight_lines(self, output: Path, provenance: Provenance) -> None:
        """Store all that distances and velocities need."""
        (prediction, found, fields), card = self._mapped, self.model.card
        facts = {
            "catalog": self.name,
            "simulation": self.model.provenance["simulation"],
            "hubble": found.hubble,
            "beta": found.beta,
        }
        facts |= {"observer": self.observer.tolist(), "side": self.side, "coverage": card.coverage}
        values = {
            "density": prediction.density,
            "log_density": prediction.log_density,
            "facts": json.dumps(facts),
            "model": json.dumps({"tuning": card.tuning.sight.plain(), "covariance": card.covariance.plain()}),
            **{f"weights_{index}": array for index, array in enumerate(self.model.weights)},
        }
        write_arrays(output, fields | values, provenance, version=MAP_FORMAT)

    def around(
        self, inner: Iterator[Sample], side: float, streams: Iterator[np.random.Generator]
    ) -> Iterator[tuple[Sample, Sample]]:
        """Yield an outer sample for each of a cube within it, with that one. Both flows are relative to the observer.

        The inner sample takes the outer one's tidal field, and then replaces its centre, which it knows better.
        """
        for (density, flow), (inner_density, inner_flow) in zip(
            self.predictor.samples(self.prediction, streams), inner
        ):
            flow = flow - self.observer.astype(np.float32)
            inner_flow = with_tides(inner_flow, side, flow, self.side)
            outer = (
                embedded(density, self.side, inner_density, side),
                embedded(flow, self.side, inner_flow, side),
            )
            yield outer, (inner_density, inner_flow)


def with_tides(flow: np.ndarray, side: float, outer: np.ndarray, outer_side: float) -> np.ndarray:
    """Return a cube's flow with the mean shear that the flow around it has there.

    A uniform shear has no divergence and no curl, so the flow remains that of the cube's own matter.
    """
    points = voxel_positions(len(flow), side).reshape(-1, 3)
    gradient = (
        points.T @ (gather(outer, outer_side, points) - flow.reshape(-1, 3)) / np.sum(points[:, 0] ** 2)
    )
    shear = (gradient + gradient.T) / 2 - np.trace(gradient) / 3 * np.eye(3)
    return np.asarray(flow + (points @ shear).reshape(flow.shape), np.float32)
