"""A trained model: a folder with model.keras and card.json."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from darkmap.errors import InputError
from darkmap.io.provenance import checksum
from darkmap.io.store import read_document
from darkmap.learn.backend import keras
from darkmap.learn.devices import gpus, on_tensorflow_cpu
from darkmap.local.channels import Channels
from darkmap.local.model_files import CARD, WEIGHTS
from darkmap.local.networks import decode
from darkmap.local.settings import Method
from darkmap.local.sightings import Sightings
from darkmap.local.survey import Survey
from darkmap.threads import prefetched


def predict_cubes(
    network: keras.Model, channels: Channels, catalogs: Iterable[Sightings]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the mean log10 density and the density for each catalogue, in order."""
    # On a CPU, larger batches only fall out of the cache.
    size = max(2 ** (23 if gpus() else 19) // channels.shape[0] ** 3, 1)
    source = iter(catalogs)

    def encode(group: Sequence[Sightings]) -> tuple[np.ndarray, int]:
        # A fixed shape spares a second compilation, and keeps each result independent of its batch.
        inputs = np.zeros((size, *channels.shape), np.float32)
        for seen, out in zip(group, inputs):
            channels(seen, out)
        return inputs, len(group)

    network.jit_compile = not on_tensorflow_cpu()
    for inputs, count in prefetched(encode, iter(lambda: [seen for _, seen in zip(range(size), source)], [])):
        yield from zip(*decode(channels.method, network.predict_on_batch(inputs)[:count]))


class TrainedModel:
    """A network, with the settings and the survey model that it was trained for."""

    def __init__(self, folder: Path) -> None:
        self.card = read_document(folder / CARD)
        try:
            self.method = Method(**self.card["settings"])
            self.survey = Survey(**self.card["survey"]) if self.card["survey"] else None
            intact = checksum(folder / WEIGHTS) == self.card["checksum"]
        except (KeyError, OSError, ValidationError) as error:
            raise InputError(
                f"{folder} is not a whole model ({error}). Restore it or train it again."
            ) from error
        if not intact:
            raise InputError(f"{folder / WEIGHTS} is not the file that its card describes. Restore it.")
        self.network = keras.saving.load_model(folder / WEIGHTS, compile=False, safe_mode=True)

    def predict(
        self, catalogs: Iterable[Sightings], side: float | None = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the mean log10 density and the density for each catalogue, as cubes indexed [x, y, z]."""
        return predict_cubes(self.network, Channels(self.method, self.survey, side), catalogs)
