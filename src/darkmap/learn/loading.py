"""Opening a model's folder, which may be damaged or someone else's."""

from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.provenance import checksum
from darkmap.io.store import Stored
from darkmap.learn.backend import keras
from darkmap.learn.model_files import WEIGHTS, whole_model


def load_network(folder: Path, card: Stored) -> keras.Model:
    """Return the network, if it is the one that the card describes."""
    with whole_model(folder):
        if checksum(folder / WEIGHTS) != card["checksum"]:
            raise InputError(f"{folder / WEIGHTS} is not the file that its card describes. Restore it.")
    return keras.saving.load_model(folder / WEIGHTS, compile=False, safe_mode=True)
