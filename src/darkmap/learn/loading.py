"""Opening a model's folder, which may be damaged or someone else's."""

from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.store import Stored
from darkmap.learn.backend import keras
from darkmap.learn.model_files import WEIGHTS, require_checksum, whole_model


def load_network(folder: Path, card: Stored) -> keras.Model:
    """Return the network, if it is the one that the card describes."""
    with whole_model(folder):
        require_checksum(folder / WEIGHTS, card["checksum"])
    try:
        return keras.saving.load_model(folder / WEIGHTS, compile=False, safe_mode=True)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{folder / WEIGHTS} is not a network of darkmap's own layers, and no code in it was run. Train it again."
        ) from error
