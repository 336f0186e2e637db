"""Training a network on a suite, and calibrating it on the validation simulations."""

import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import write_document
from darkmap.learn.backend import ops
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.learner import Batch, Learner
from darkmap.learn.model_files import CARD, WEIGHTS
from darkmap.learn.order import SampleOrder
from darkmap.learn.training import fit
from darkmap.multifield.estimator import Reader
from darkmap.multifield.map_sets import MapSet
from darkmap.multifield.networks import build_network, list_layers, moment_loss
from darkmap.multifield.novelty import Novelty
from darkmap.multifield.scaling import Scaling, transformed
from darkmap.multifield.scores import ONE_SIGMA
from darkmap.multifield.settings import Method, Source
from darkmap.seeds import stream

NOVELTY_MAPS = 2000  # training maps that describe what is usual
FEWEST_PIXELS = 8


class Batches:
    """Training batches as a function of the step. Every map comes in each symmetry before any repeats."""

    def __init__(self, maps: MapSet, scaling: Scaling, method: Method, seed: int) -> None:
        self.maps, self.scaling, self.seed, self.rows = maps, scaling, seed, maps.rows("train")
        self.size, self.shifts = method.training.batch_size, method.shifts and maps.source.periodic
        self._order = SampleOrder(8 * len(self.rows), self.size, seed)

    def __call__(self, step: int) -> Batch:
        index, symmetries = np.divmod(self._order(step), 8)
        shifts = (
            stream(self.seed, "shifts", step).integers(self.maps.pixels, size=(self.size, 2)) * self.shifts
        )
        inputs = self.scaling.inputs(self.maps, self.rows[index])
        views = [
            np.roll(transformed(one, symmetry), shift, (0, 1))
            for one, symmetry, shift in zip(inputs, symmetries, shifts)
        ]
        return np.stack(views), self.scaling.targets(self.maps, self.rows[index])


def train_model(*, source: Source, method: Method, seed: int, output: Path, provenance: Provenance) -> None:
    """Train, or resume, and write the model's folder."""
    maps, provenance = MapSet(source, method.fields), provenance | {"simulation": source.label}
    if maps.pixels < FEWEST_PIXELS:
        raise InputError(
            f"The maps in {source.folder} have {maps.pixels} pixels a side. Give at least {FEWEST_PIXELS}."
        )
    scaling = Scaling.fit(maps, method.relative, method.network.architecture == "statistics")
    build = partial(
        build_network,
        method.network,
        1 if scaling.statistics else maps.pixels,
        len(scaling.mean),
        len(scaling.parameters),
        periodic=source.periodic,
    )
    checkpoints = Checkpoints.beside(output, provenance)
    learner = Learner(build, moment_loss, method.training, seed)
    validation = partial(_pooled_loss, Reader(learner.network, scaling, averaged=False), maps)
    history = fit(learner, Batches(maps, scaling, method, seed), validation, checkpoints)

    network = build()
    checkpoints.restore("min_validation", network.weights)
    with atomic(output) as draft:
        draft.mkdir()
        network.save(draft / WEIGHTS)
        card = {
            "settings": method.plain(),
            "pixels": maps.pixels,
            "box": maps.box,
            "scaling": scaling.plain(),
            "parameters": network.count_params(),
            "layers": list_layers(network),
            "history": history,
            "validation_loss": np.nanmin([row["validation_loss"] for row in history]),
            "checksum": checksum(draft / WEIGHTS),
            **_calibration(Reader(network, scaling, averaged=method.averaged), maps, method),
        }
        write_document(draft / CARD, card, provenance)
    shutil.rmtree(checkpoints.folder)


def _pooled_loss(reader: Reader, maps: MapSet) -> float:
    """The loss takes logarithms of means, so it is of the whole set at once."""
    rows, scaling = maps.rows("validation"), reader.scaling
    mean, width, _ = reader(maps, rows)
    moments = np.stack([mean - scaling.least, width], axis=1, dtype=np.float32) / np.array(
        scaling.span, np.float32
    )
    return float(ops.convert_to_numpy(moment_loss(scaling.targets(maps, rows), moments)))


def _calibration(reader: Reader, maps: MapSet, method: Method) -> dict[str, Any]:
    rows, training = maps.rows("validation"), maps.rows("train")
    mean, width, features = reader(maps, rows)
    pulls = np.abs(mean - maps.truth(rows, reader.scaling.parameters)) / width
    inflation = np.quantile(pulls, ONE_SIGMA, axis=0) if method.calibrated else np.ones(width.shape[1])
    some = training[np.linspace(0, len(training) - 1, min(len(training), NOVELTY_MAPS)).astype(int)]
    novelty = asdict(Novelty.fit(reader(maps, some)[2], features)) if method.false_alarms else None
    return {"widening": inflation, "novelty": novelty}
