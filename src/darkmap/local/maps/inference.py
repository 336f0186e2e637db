"""A trained model applied to a catalogue."""

import json
import logging
from collections.abc import Iterator
from functools import cached_property
from itertools import repeat, tee
from pathlib import Path
from typing import Any, Self

import numpy as np
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.fields.shells import LANES
from darkmap.io.catalog import read_catalog, read_k_survey
from darkmap.io.products import MAP_FORMAT
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import write_arrays, write_rows
from darkmap.local.features.survey_model import magnitude_offset
from darkmap.local.maps.folder import LEVEL_FILE, MAP_FILES, OUTER_FILES, SIGHT_LINES
from darkmap.local.maps.listing import directory
from darkmap.local.maps.outer_map import OuterInference
from darkmap.local.maps.products import write_products
from darkmap.local.maps.realizations import Sums
from darkmap.local.network.model import TrainedModel
from darkmap.local.network.predictor import Prediction
from darkmap.local.outer.card import OUTER_FOLDER
from darkmap.local.settings import Sky
from darkmap.local.statistics.guard import mismatches, statistics
from darkmap.local.survey.cuts import usable_galaxies
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.real_sky import own_scale, require_real_sky
from darkmap.progress import progress
from darkmap.seeds import stream

log = logging.getLogger(__name__)


class Inference:
    """A model and a catalogue, read at the model's own h unless another is given or its moduli need one."""

    def __init__(
        self,
        model: Path,
        table: Table,
        h: float | None,
        provenance: Provenance,
        k_survey: Table | None = None,
    ) -> None:
        self.model, self.table = TrainedModel(model), table
        usual, offset = h or self.model.card.h, require_real_sky(table)
        self.h = h or own_scale(offset, usual)
        if self.h != usual:
            log.warning(
                "The moduli are %+.2f mag from Cosmicflows-3's, so they are read at h = %g.", offset, self.h
            )
        self.targets, self.side = self.model.method.targets, self.model.method.cube.side
        self.observed = self._on_training_scale(
            usable_galaxies(table, self.h, self.targets, self.side, self.model.card.tuning.catalog)
        )
        self.predictor, trained = self.model.predictor(), self.model.provenance
        labels = {
            "catalog": table.meta["name"],
            "mock": table.meta["mock"],
            "simulation": trained["simulation"],
            "trained_on": trained["catalog"],
        }
        self.provenance = provenance | labels | {"training": lineage(trained)}
        estimator = self.predictor.channels.estimator.suited(self.observed)
        found = statistics(self.observed, estimator)
        self.mismatches = mismatches(found, self.model.card.ranges_for(estimator), self.side, str(model))
        listed = "".join(f"\n  {fault}" for fault in self.mismatches)
        unlike = f"{table.meta['name']} is unlike the {trained['catalog']} that trained {model}:{listed}"
        if self.mismatches and self.model.survey:
            parent = estimator.parent and not table.meta["redshifts"]
            remedy = "Give the parent catalogue as --redshifts" if parent else "Check the units and h"
            raise InputError(
                f"{unlike}\n{remedy}, or retrain for it: darkmap run --config name=NAME catalog=FILE. "
                "If the model was fitted to this catalogue, use a larger training box."
            )
        if self.mismatches:
            log.info("%s\nThat is expected of exact mocks, and summary.json records it.", unlike)
        if table.meta["redshifts"] and not estimator.parent and self.model.survey:
            log.warning(
                "%s maps this catalogue without a parent, and ignores galaxies that lack a distance.", model
            )
        self.outer = None
        if k_survey is not None and (model / OUTER_FOLDER).is_dir():
            self.outer = OuterInference(model / OUTER_FOLDER, table, k_survey)
        elif k_survey is not None:
            log.warning(
                "%s was trained without an outer level, and ignores %s.", model, k_survey.meta["name"]
            )

    @classmethod
    def of_files(
        cls, model: Path, catalog: Path, h: float, provenance: Provenance, k_survey: Path | None = None
    ) -> Self:
        """Return that for the tables of a run."""
        survey = read_k_survey(k_survey) if k_survey else None
        return cls(model, read_catalog(catalog, named=True, h=h), h, provenance, survey)

    def _on_training_scale(self, observed: ObservedGalaxies) -> ObservedGalaxies:
        """Shift the absolute magnitudes, if they have another zero point than the model's catalogue had."""
        survey, tolerance = self.model.survey, self.model.card.tuning.catalog.zero_point_tolerance
        if not survey or tolerance is None or self.table.meta["mock"]:
            return observed
        survey = survey if self.table.meta["redshifts"] else survey.alone or survey
        if abs(offset := magnitude_offset(observed, survey, self.targets, self.side)) <= tolerance:
            return observed
        log.warning(
            "The magnitudes are %+.2f mag from those that trained the model, and are shifted to match.",
            offset,
        )
        return observed.brightened(offset)

    @cached_property
    def prediction(self) -> Prediction:
        """The means, given the catalogue as published."""
        return next(self.predictor([self.observed]))

    def write_prediction(self, output: Path) -> None:
        """Store the prediction from the catalogue as published, with the galaxies that it used."""
        found, seen = self.prediction, self.observed.selected(self.targets, self.side)
        values = {
            "density": found.density,
            "log_density": found.log_density,
            "position": seen.position,
            "peculiar_velocity": seen.peculiar_velocity,
            "side": self.side,
            "h": self.h,
            "omega_m": self.model.card.omega_m,
            "simulation_h": self.model.card.simulation_h,
            "floor": self.model.method.cube.floor,
            "latitude": self.targets.latitude,
            "conserves_mass": self.model.method.network.architecture != "paper",
        }
        if found.grouped:
            position = found.grouped.with_depth(stream(0, "depths"))
            values["placed"] = position[np.abs(position).max(axis=1) < self.side / 2]
        values |= directory(self.table, self.observed, found.grouped)
        if found.flow is not None:
            values["flow"] = found.flow
        checks: dict[str, Any] = {"mismatches": self.mismatches, "coverage": self.model.card.coverage}
        checks["levels"] = {
            name: {"side": level.settings.cube.side, "coverage": level.coverage}
            for name, level in self.model.card.levels.items()
        }
        write_arrays(output, values | {"checks": json.dumps(checks)}, self.provenance, version=MAP_FORMAT)

    def write_samples(self, output: Path, count: int, seed: int) -> None:
        """Store posterior samples of the density and the flow. Each has its own seed.

        An inner level's are named `density_LEVEL`, and sample i of it lies within sample i of the enclosing level.
        Those of the outer level are `density_outer` and `flow_outer`.
        """

        def streams(level: str) -> Iterator[np.random.Generator]:
            return (stream(seed, f"{level}sample", index) for index in range(count))

        drawn = {"": self.predictor.samples(self.prediction, streams(""))}
        outer: Iterator[dict[str, np.ndarray]] = repeat({})
        if self.outer:
            around, within = tee(self.outer.around(drawn[""], self.side, streams("outer")))
            drawn[""] = (inner for _, inner in within)
            outer = ({"density_outer": density, "flow_outer": flow} for (density, flow), _ in around)
        for name in self.model.card.levels:
            assert self.prediction.grouped
            drawn[last], parents = tee(drawn[last := [*drawn][-1]])
            drawn[f"_{name}"] = self.model.level(name).within(parents, self.prediction.grouped, streams(name))
        rows = (
            {"flow": samples[0][1]}
            | more
            | {f"density{suffix}": density for suffix, (density, _) in zip(drawn, samples)}
            for more, *samples in progress(zip(outer, *drawn.values()), "samples", count)
        )
        write_rows(output, rows, count, self.provenance)

    def write_realizations(self, output: Path, indices: range, sky: Sky, seed: int) -> None:
        """Store the sums over these realizations. Each has its own seed, and passes the cuts anew."""
        candidates = self.observed[
            np.isfinite(self.observed.magnitude) | self.model.card.tuning.distances.dwarfs
        ]
        catalogs = (candidates.perturbed(stream(seed, "realization", index)) for index in indices)
        cubes = progress(self.predictor(catalogs), "realizations", len(indices))
        sums = Sums.combine(sky, self.side)
        batch = np.empty((2, LANES, *(self.model.method.cube.cells,) * 3), np.float32)
        for count, one in enumerate(cubes, 1):
            row = (count - 1) % LANES
            batch[0, row], batch[1, row] = one.log_density, one.density
            if row == LANES - 1 or count == len(indices):
                sums.add(*batch[:, : row + 1])
        write_arrays(output, sums.totals, self.provenance)

    def write_map(self, folder: Path, samples: int, realizations: int, seed: int) -> None:
        """Write all files of a map into a scratch folder."""
        files: dict[str, Any] = {key: folder / name for key, name in MAP_FILES.items()}
        self.write_prediction(files["prediction"])
        if self.outer:
            files |= {"sight_lines": folder / SIGHT_LINES, "outer": [folder / name for name in OUTER_FILES]}
            self.outer.write_sight_lines(files["sight_lines"], self.provenance)
        if realizations:
            files["realizations"] = [folder / "sums.h5"]
            self.write_realizations(folder / "sums.h5", range(realizations), Sky(), seed)
        if samples and self.model.method.network.posterior:
            self.write_samples(files["samples"], samples, seed)
            files["levels"] = [folder / LEVEL_FILE.format(name) for name in self.model.card.levels]
        else:
            del files["samples"]
        write_products(sky=Sky(), provenance=self.provenance, **files)


def predict(
    *,
    model: Path,
    catalog: Path,
    output: Path,
    h: float,
    provenance: Provenance,
    k_survey: Path | None = None,
    sight_lines: Path | None = None,
) -> None:
    """Predict from the catalogue as published."""
    inference = Inference.of_files(model, catalog, h, provenance, k_survey)
    inference.write_prediction(output)
    if inference.outer and sight_lines:
        inference.outer.write_sight_lines(sight_lines, inference.provenance)


def sample(
    *,
    model: Path,
    catalog: Path,
    output: Path,
    h: float,
    samples: int,
    seed: int,
    provenance: Provenance,
    k_survey: Path | None = None,
) -> None:
    """Draw from the posterior, given the catalogue as published."""
    Inference.of_files(model, catalog, h, provenance, k_survey).write_samples(output, samples, seed)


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
    Inference.of_files(model, catalog, h, provenance).write_realizations(
        output, range(first, stop), sky, seed
    )
