"""A trained model: from maps to parameters, their posterior, and whether to trust them."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.io.store import read_arrays, read_document
from darkmap.learn.backend import keras
from darkmap.learn.devices import on_tensorflow_cpu
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import ARRAYS, CARD, require_checksum, whole_model
from darkmap.multifield.map_sets import Maps, Stacks
from darkmap.multifield.networks import FEATURES
from darkmap.multifield.novelty import Novelty, p_value, watched
from darkmap.multifield.posterior import Calibration, Posteriors, sets_of
from darkmap.multifield.scaling import Scaling
from darkmap.multifield.settings import MAPS_PER_SIMULATION, Method
from darkmap.multifield.stack import Stack, part_of
from darkmap.multifield.summaries import Summaries, summarise
from darkmap.progress import progress
from darkmap.threads import prefetched

BATCH_PIXELS, BATCH_MAPS = 2**17, 128
DISAGREEMENT = 2  # times the greatest scatter among the maps of a validation simulation


class Reader:
    """A network with its scaling, before any calibration."""

    def __init__(self, network: keras.Model, scaling: Scaling, *, averaged: bool) -> None:
        self.network = keras.Model(network.inputs, [network.output, network.get_layer(FEATURES).output])
        self.network.jit_compile = not on_tensorflow_cpu()
        self.scaling, self.symmetries = scaling, range(8 if averaged and scaling.mean else 1)

    def __call__(self, maps: Maps, rows: np.ndarray, summaries: Summaries) -> tuple[np.ndarray, ...]:
        """Return each map's means and deviations, as shares of the parameters' ranges, and what the flag sees."""
        size = min(
            max(BATCH_PIXELS // self.network.inputs[0].shape[1] ** 2 // len(self.symmetries), 1), BATCH_MAPS
        )
        # Filling the last batch spares a second compilation.
        batches = np.resize(np.arange(len(rows)), (-(-len(rows) // size), size))
        standard, found = self.scaling.standard(summaries, len(rows)), []

        def views(batch: np.ndarray) -> list[np.ndarray]:
            return self.scaling.inputs(maps, rows[batch], standard[batch], self.symmetries)

        for inputs in progress(prefetched(views, batches), "batches of maps", len(batches)):
            moments, features = self.network.predict_on_batch(inputs)
            parts = (moments[:, 0], moments[:, 1] ** 2, features)
            found.append(
                [part.reshape(len(self.symmetries), size, -1).mean(axis=0, dtype=float) for part in parts]
            )
        mean, variance, features = (np.concatenate(part)[: len(rows)] for part in zip(*found))
        return mean, np.sqrt(variance), watched(features, summaries)


@dataclass(frozen=True)
class Readings:
    """What a model makes of each map alone, before the posterior."""

    estimates: np.ndarray
    widths: np.ndarray
    distance: np.ndarray | None


@dataclass(frozen=True)
class Estimates:
    """One row for each map, or for each set of maps."""

    mean: np.ndarray
    width: np.ndarray
    posteriors: Posteriors | None = None
    trust: dict[str, np.ndarray] = field(default_factory=dict)
    """If the model tests them: the `distance` from the training maps, its `p_value`, and `flagged`."""


class Estimator:
    """A model's folder, opened."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, read_document(folder / CARD)
        with whole_model(folder):
            self.method, self.scaling = Method(**self.card["settings"]), Scaling(**self.card["scaling"])
            if self.card.version == 1:
                arrays = {
                    f"novelty.{key}": np.array(part) for key, part in (self.card["novelty"] or {}).items()
                }
            else:
                require_checksum(folder / ARRAYS, self.card["arrays_checksum"])
                arrays = read_arrays(folder / ARRAYS).values
            self.novelty = part_of(Novelty, "novelty", arrays) if "novelty.usual" in arrays else None
            self.stack = Stack.from_arrays(arrays, self.scaling.relative) if "weights" in arrays else None
            calibrated = "calibration.truth" in arrays
            self.calibration = part_of(Calibration, "calibration", arrays) if calibrated else None
        self.parameters = list(self.scaling.parameters)
        network = load_network(folder, self.card["checksum"])
        self.reader = Reader(network, self.scaling, averaged=self.method.averaged)

    def read(self, maps: Stacks, rows: np.ndarray, box: float | None) -> Readings:
        """Read maps of the model's fields, in its order. `box` is their side in Mpc/h, if known."""
        pixels, side, scaling = self.card["pixels"], self.card["box"], self.scaling
        if maps.pixels != pixels or not np.isclose(box or side, side, rtol=1e-3):
            extent = f" over {box:g} Mpc/h" if box else ""
            raise InputError(
                f"{next(iter(maps.files.values()))} has {maps.pixels} pixels a side{extent}, "
                f"but {self.folder} was trained on {pixels} over {side:g} Mpc/h. Make such maps, or train on these."
            )
        summaries = summarise(
            maps, rows, scaling.summaries, relative=scaling.relative, periodic=scaling.periodic
        )
        mean, widths, features = self.reader(maps, rows, summaries)
        return Readings(
            self.stack(summaries, mean) if self.stack else mean,
            widths,
            self.novelty.distance(features) if self.novelty else None,
        )

    def __call__(self, readings: Readings, size: int = 1) -> Estimates:
        """Estimate from each run of `size` maps, which show one universe. More than one need a calibrated model."""
        prior, trust = self.scaling.prior, {}
        estimates, widths = (
            part.reshape(-1, size, len(self.parameters)) for part in (readings.estimates, readings.widths)
        )
        if self.novelty and readings.distance is not None:
            usual, trust["distance"] = self.novelty.usual, readings.distance.reshape(-1, size).mean(axis=1)
            if self.calibration and size > 1:
                usual = sets_of(usual.reshape(self.calibration.estimates.shape[:2]), size).mean(axis=2)[:, 0]
            trust["p_value"] = p_value(trust["distance"], usual)
            trust["flagged"] = trust["p_value"] <= self.false_alarms(size)
        if not self.calibration:
            widening = np.array(self.card.values.get("widening", 1)) * self.scaling.span
            return Estimates(prior.parameters(readings.estimates), readings.widths * widening, None, trust)
        posteriors = self.calibration(estimates, widths)
        return Estimates(*posteriors.moments(prior), posteriors, trust)

    def false_alarms(self, size: int) -> float:
        """Return the flag's threshold. With few validation maps, one beyond all of them is still unlike them."""
        known = len(self.novelty.usual) // (MAPS_PER_SIMULATION if size > 1 else 1) if self.novelty else 0
        return max(self.method.false_alarms, 1 / (known + 1))

    def disagreeing(self, readings: Readings) -> list[str]:
        """Return the parameters in which maps differ far more than those of any one validation simulation do."""
        known = self.calibration.estimates if self.calibration else readings.estimates[None]
        unusual = np.ptp(readings.estimates, axis=0) > DISAGREEMENT * np.ptp(known, axis=1).max(axis=0)
        return list(np.compress(unusual, self.parameters))
