"""A trained model: from maps to parameters, their errors, and whether to trust them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.io.store import read_document
from darkmap.learn.backend import keras
from darkmap.learn.devices import on_tensorflow_cpu
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import CARD, whole_model
from darkmap.multifield.map_sets import Stacks
from darkmap.multifield.networks import FEATURES
from darkmap.multifield.novelty import Novelty
from darkmap.multifield.scaling import Scaling, transformed
from darkmap.multifield.settings import Method
from darkmap.progress import progress
from darkmap.threads import prefetched

BATCH_PIXELS, BATCH_MAPS = 2**17, 128


class Reader:
    """A network with its scaling, before any calibration."""

    def __init__(self, network: keras.Model, scaling: Scaling, *, averaged: bool) -> None:
        self.network = keras.Model(network.input, [network.output, network.get_layer(FEATURES).output])
        self.network.jit_compile = not on_tensorflow_cpu()
        self.scaling, self.symmetries = scaling, range(8 if averaged else 1)

    def __call__(self, maps: Stacks, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each map's means, deviations and features."""
        size = min(
            max(BATCH_PIXELS // self.network.input.shape[1] ** 2 // len(self.symmetries), 1), BATCH_MAPS
        )
        # Filling the last batch spares a second compilation.
        batches = np.resize(rows, (-(-len(rows) // size), size))

        def views(batch: np.ndarray) -> np.ndarray:
            inputs = self.scaling.inputs(maps, batch)
            return np.concatenate([transformed(inputs, symmetry) for symmetry in self.symmetries])

        found = []
        for inputs in progress(prefetched(views, batches), "batches of maps", len(batches)):
            moments, features = self.network.predict_on_batch(inputs)
            parts = (moments[:, 0], moments[:, 1] ** 2, features)
            found.append(
                [part.reshape(len(self.symmetries), size, -1).mean(axis=0, dtype=float) for part in parts]
            )
        mean, variance, features = (np.concatenate(part)[: len(rows)] for part in zip(*found))
        return mean * self.scaling.span + self.scaling.least, np.sqrt(variance) * self.scaling.span, features


@dataclass(frozen=True)
class Estimates:
    """One row for each map."""

    mean: np.ndarray
    width: np.ndarray
    trust: dict[str, np.ndarray]
    """If the model tests them: the `distance` from the training maps, its `p_value`, and `flagged`."""


class Estimator:
    """A model's folder, opened."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, read_document(folder / CARD)
        with whole_model(folder):
            self.method, scaling = Method(**self.card["settings"]), Scaling(**self.card["scaling"])
            self.parameters, self.inflation = list(scaling.parameters), np.array(self.card["widening"])
            novelty = self.card["novelty"]
            self.novelty = (
                Novelty(**{name: np.array(part) for name, part in novelty.items()}) if novelty else None
            )
        self.reader = Reader(
            load_network(folder, self.card["checksum"]), scaling, averaged=self.method.averaged
        )

    def __call__(self, maps: Stacks, rows: np.ndarray, box: float | None) -> Estimates:
        """Estimate from maps of the model's fields, in its order. `box` is their side in Mpc/h, if known."""
        pixels, side = self.card["pixels"], self.card["box"]
        if maps.pixels != pixels or not np.isclose(box or side, side, rtol=1e-3):
            extent = f" over {box:g} Mpc/h" if box else ""
            raise InputError(
                f"{next(iter(maps.files.values()))} has {maps.pixels} pixels a side{extent}, "
                f"but {self.folder} was trained on {pixels} over {side:g} Mpc/h. Make such maps, or train on these."
            )
        mean, width, features = self.reader(maps, rows)
        trust = {}
        if self.novelty:
            trust["distance"] = self.novelty.distance(features)
            trust["p_value"] = self.novelty.p_value(trust["distance"])
            # With few validation maps no p-value is small, but a map beyond all of them is still unlike them.
            trust["flagged"] = trust["p_value"] <= max(
                self.method.false_alarms, 1 / (len(self.novelty.usual) + 1)
            )
        return Estimates(mean, width * self.inflation, trust)
