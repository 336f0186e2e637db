"""Training a network on suites, then stacking and calibrating it on the validation simulations."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import write_arrays, write_document
from darkmap.learn.backend import ops
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.learner import Batch, Learner
from darkmap.learn.model_files import ARRAYS, CARD, WEIGHTS
from darkmap.learn.order import SampleOrder
from darkmap.learn.training import fit
from darkmap.multifield.estimator import Reader
from darkmap.multifield.map_sets import Suites, transformed
from darkmap.multifield.networks import build_network, list_layers, moment_loss
from darkmap.multifield.novelty import Novelty
from darkmap.multifield.posterior import Calibration
from darkmap.multifield.scaling import Scaling
from darkmap.multifield.settings import MAPS_PER_SIMULATION, Method, Source
from darkmap.multifield.stack import Stack, named_arrays
from darkmap.multifield.summaries import EVERY, Summaries, summarise, with_mean
from darkmap.seeds import stream

CARD_FORMAT = 2
NOVELTY_MAPS = 2000  # training maps that describe what is usual
FEWEST_PIXELS = 8


class Batches:
    """Training batches as a function of the step. Every map comes in each symmetry before any repeats."""

    def __init__(
        self, maps: Suites, summaries: Summaries, scaling: Scaling, method: Method, seed: int
    ) -> None:
        self.maps, self.scaling, self.seed, self.rows = maps, scaling, seed, maps.rows("train")
        self.size, self.shifts = method.training.batch_size, method.shifts and maps.periodic
        self.standard = scaling.standard(summaries, len(self.rows))
        self._order = SampleOrder(8 * len(self.rows), self.size, seed)

    def __call__(self, step: int) -> Batch:
        index, symmetries = np.divmod(self._order(step), 8)
        shifts = (
            stream(self.seed, "shifts", step).integers(self.maps.pixels, size=(self.size, 2)) * self.shifts
        )
        first, *others = self.scaling.inputs(self.maps, self.rows[index], self.standard[index])
        views = [
            np.roll(transformed(one, symmetry), shift, (0, 1))
            for one, symmetry, shift in zip(first, symmetries, shifts)
        ]
        return [np.stack(views), *others], self.scaling.targets(self.maps, self.rows[index])


def train_model(
    *, sources: list[Source], method: Method, seed: int, output: Path, provenance: Provenance
) -> None:
    """Train, or resume, and write the model's folder."""
    maps = Suites(sources, method.fields)
    provenance = provenance | {"simulation": maps.label}
    if maps.pixels < FEWEST_PIXELS:
        raise InputError(
            f"The maps in {sources[0].folder} have {maps.pixels} pixels a side. Give at least {FEWEST_PIXELS}."
        )
    maps.varied()  # so that a set without variation is refused before the summaries
    kinds = with_mean(EVERY, method.relative) if method.summaries else ()
    known, checked = (
        summarise(maps, rows, kinds, relative=method.relative, periodic=maps.periodic)
        for rows in (maps.rows("train"), maps.rows("validation"))
    )
    scaling = Scaling.fit(maps, method, known)
    build = partial(
        build_network,
        method.network,
        maps.pixels,
        len(method.fields),
        len(scaling.parameters),
        periodic=maps.periodic,
        summaries=len(scaling.summary_mean),
    )
    checkpoints = Checkpoints.beside(output, provenance)
    learner = Learner(build, moment_loss, method.training, seed)
    validation = partial(_pooled_loss, Reader(learner.network, scaling, averaged=False), maps, checked)
    history = fit(learner, Batches(maps, known, scaling, method, seed), validation, checkpoints)

    network = build()
    checkpoints.restore("min_validation", network.weights)
    reader = Reader(network, scaling, averaged=method.averaged)
    arrays, weights = _after_training(reader, maps, known, checked, method, seed)
    with atomic(output) as draft:
        draft.mkdir()
        network.save(draft / WEIGHTS)
        write_arrays(draft / ARRAYS, arrays, provenance)
        card = {
            "settings": method.plain(),
            "pixels": maps.pixels,
            "box": maps.box,
            "scaling": scaling.plain(),
            "parameters": network.count_params(),
            "layers": list_layers(network),
            "history": history,
            "validation_loss": np.nanmin([row["validation_loss"] for row in history]),
            "stack": weights,
            "checksum": checksum(draft / WEIGHTS),
            "arrays_checksum": checksum(draft / ARRAYS),
        }
        write_document(draft / CARD, card, provenance, CARD_FORMAT)
    shutil.rmtree(checkpoints.folder)


def _pooled_loss(reader: Reader, maps: Suites, summaries: Summaries) -> float:
    """The loss takes logarithms of means, so it is of the whole set at once."""
    rows = maps.rows("validation")
    moments = np.stack(reader(maps, rows, summaries)[:2], axis=1, dtype=np.float32)
    return float(ops.convert_to_numpy(moment_loss(reader.scaling.targets(maps, rows), moments)))


def _after_training(
    reader: Reader, maps: Suites, known: Summaries, checked: Summaries, method: Method, seed: int
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the arrays of the stack, the calibration and the flag, and the weights of the stack's members."""
    training, rows, arrays, weights = maps.rows("train"), maps.rows("validation"), {}, {}
    (estimates, widths, features), truth = reader(maps, rows, checked), reader.scaling.targets(maps, rows)
    if method.calibrated and method.summaries:
        stack = Stack.fit(
            (known, reader.scaling.targets(maps, training)),
            (checked, truth),
            estimates,
            method.relative,
            seed,
        )
        estimates, arrays, weights = stack(checked, estimates), stack.arrays(), stack.named_weights()
    if method.calibrated:
        shape = (-1, MAPS_PER_SIMULATION, truth.shape[1])
        calibration = Calibration(estimates.reshape(shape), widths.reshape(shape), truth.reshape(shape)[:, 0])
        arrays |= named_arrays(calibration=calibration)
    if method.false_alarms:
        some = np.linspace(0, len(training) - 1, min(len(training), NOVELTY_MAPS)).astype(int)
        usual = reader(maps, training[some], {kind: table[some] for kind, table in known.items()})[2]
        arrays |= named_arrays(novelty=Novelty.fit(usual, features))
    return arrays, weights
