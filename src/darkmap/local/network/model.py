"""A trained model: a folder with model.keras and card.json."""

from pathlib import Path

from darkmap.learn.loading import load_network
from darkmap.local.features.channels import Channels
from darkmap.local.network.card import read_card
from darkmap.local.network.predictor import Predictor


class TrainedModel:
    """A network, with the settings and the survey model that it was trained for."""

    def __init__(self, folder: Path) -> None:
        self.card, self.provenance = read_card(folder)
        self.method, self.survey = self.card.settings, self.card.survey
        self.folder, self.network = folder, load_network(folder, self.card.checksum)

    def predictor(self, side: float | None = None) -> Predictor:
        """Return the network with its channels, for cubes whose true side may differ a little from the set one."""
        return Predictor(self.network, Channels(self.card, side), self.card.lognormal)

    def level(self, name: str, side: float | None = None) -> Predictor:
        """Return the same for an inner level."""
        level = self.card.levels[name]
        return Predictor(load_network(self.folder, level.checksum, f"{name}.keras"), Channels(level, side))
