"""A trained model: a folder with model.keras and card.json."""

from pathlib import Path

from darkmap.io.store import read_document
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import CARD, whole_model
from darkmap.local.channels import Channels
from darkmap.local.predictor import Predictor
from darkmap.local.settings import Method
from darkmap.local.survey import Survey


class TrainedModel:
    """A network, with the settings and the survey model that it was trained for."""

    def __init__(self, folder: Path) -> None:
        self.card = read_document(folder / CARD)
        with whole_model(folder):
            self.method = Method(**self.card["settings"])
            self.survey = Survey(**self.card["survey"]) if self.card["survey"] else None
            self.widening = float(self.card.values.get("widening", 0))
        self.network = load_network(folder, self.card)

    def predictor(self, side: float | None = None) -> Predictor:
        """Return the network with its channels, for cubes whose true side may differ a little from the set one."""
        return Predictor(self.network, Channels(self.method, self.survey, side), self.widening)
