"""Opening a model's folder, which may be damaged or someone else's."""

from pathlib import Path

from darkmap.errors import InputError
from darkmap.learn.backend import keras
from darkmap.learn.model_files import WEIGHTS, require_checksum, whole_model


def load_network(folder: Path, checksum: str, name: str = WEIGHTS) -> keras.Model:
    """Return the network, if it is the one that has its card's checksum."""
    with whole_model(folder):
        require_checksum(folder / name, checksum)
    try:
        return keras.saving.load_model(folder / name, compile=False, safe_mode=True)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{folder / name} is not a network of darkmap's own layers, and no code in it was run. Train it again."
        ) from error
