"""A trained model: a folder with model.keras and card.json."""

from pathlib import Path

from pydantic import ValidationError

from darkmap.errors import InputError
from darkmap.io.provenance import checksum
from darkmap.io.store import read_document
from darkmap.learn.backend import keras
from darkmap.local.channels import Channels
from darkmap.local.model_files import CARD, WEIGHTS
from darkmap.local.predictor import Predictor
from darkmap.local.settings import Method
from darkmap.local.survey import Survey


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

    def predictor(self, side: float | None = None) -> Predictor:
        """Return the network with its channels, for cubes whose true side may differ a little from the set one."""
        return Predictor(self.network, Channels(self.method, self.survey, side))
