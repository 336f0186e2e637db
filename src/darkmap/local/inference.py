"""A trained model applied to a catalogue."""

from itertools import islice
from pathlib import Path

import numpy as np

from darkmap.fields.shells import LANES
from darkmap.io.catalog import read_catalog
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import write_arrays
from darkmap.local.catalogs import usable_sightings
from darkmap.local.model import TrainedModel
from darkmap.local.realizations import Sums
from darkmap.local.recipes import RECIPES
from darkmap.local.settings import Sky
from darkmap.progress import progress
from darkmap.seeds import stream

# A galaxy this many errors outside the cube is never drawn into it.
REACH_IN_ERRORS = 7


class Inference:
    """A model and a catalogue, read at the model's own h unless another is given."""

    def __init__(self, model: Path, catalog: Path, h: float | None, provenance: Provenance) -> None:
        table = read_catalog(catalog)
        self.model = TrainedModel(model)
        self.h = h or (self.model.survey.h if self.model.survey else RECIPES["paper"]["h"])
        self.targets, self.side = self.model.method.targets, self.model.method.cube.side
        self.sightings = usable_sightings(table, self.h, self.targets, self.side)
        trained = self.model.card.provenance
        labels = {
            "catalog": table.meta["name"],
            "simulation": trained["simulation"],
            "trained_on": trained["catalog"],
        }
        self.provenance = provenance | labels | {"training": lineage(trained)}

    def write_prediction(self, output: Path) -> None:
        """Store the prediction from the catalogue as published, with the galaxies that it used."""
        log_density, density = next(self.model.predict([self.sightings]))
        seen = self.sightings.selected(self.targets, self.side)
        values = {
            "density": density,
            "log_density": log_density,
            "position": seen.position,
            "peculiar_velocity": seen.peculiar_velocity,
            "side": self.side,
            "h": self.h,
            "omega_m": self.model.card["omega_m"],
            "latitude": self.targets.latitude,
            "conserves_mass": self.model.method.network.architecture != "paper",
        }
        write_arrays(output, values, self.provenance)

    def write_realizations(self, output: Path, indices: range, sky: Sky, seed: int) -> None:
        """Store the sums over these realizations. Each has its own seed, and passes the cuts anew."""
        nearest = np.abs(self.sightings.position).max(axis=1) / 10 ** (
            REACH_IN_ERRORS * self.sightings.error / 5
        )
        candidates = self.sightings[(nearest < self.side / 2) & np.isfinite(self.sightings.magnitude)]
        catalogs = (candidates.perturbed(stream(seed, "realization", index)) for index in indices)
        cubes = progress(self.model.predict(catalogs), "realizations", len(indices))
        sums = Sums.combine(sky, self.side)
        while batch := list(islice(cubes, LANES)):
            sums.add(*map(np.stack, zip(*batch)))
        write_arrays(output, sums.totals, self.provenance)


def predict(*, model: Path, catalog: Path, output: Path, h: float, provenance: Provenance) -> None:
    """Predict from the catalogue as published."""
    Inference(model, catalog, h, provenance).write_prediction(output)


def realize(
    *,
    model: Path,
    catalog: Path,
    output: Path,
    h: float,
    first: int,
    stop: int,
    sky: Sky,
    seed: int,
    provenance: Provenance,
) -> None:
    """Accumulate the realizations `first` to `stop` - 1."""
    Inference(model, catalog, h, provenance).write_realizations(output, range(first, stop), sky, seed)
