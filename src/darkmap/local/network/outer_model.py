"""The outer level's model: its U-Net and sampler, and the small network that weighs the nodes of a sight line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from darkmap.io.store import read_arrays
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import ARRAYS, WEIGHTS, require_checksum, whole_model
from darkmap.local.network.predictor import Prediction, Predictor
from darkmap.local.outer.card import read_outer_card
from darkmap.local.outer.channels import OuterChannels, OuterEncoded
from darkmap.local.outer.reconstruction import Reconstruction
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.sight_lines import sight_fields


def mapped(
    predictor: Predictor[OuterChannels], samples: Iterable[RedshiftSample]
) -> Iterator[tuple[Prediction, Reconstruction, dict[str, Any]]]:
    """Yield each sample's prediction, the reconstruction that it started from, and its `sight_fields`."""
    channels = predictor.channels
    for prediction in predictor(samples):
        assert isinstance(prediction.encoded, OuterEncoded)
        found, unit = prediction.encoded.found, channels.method.inputs.velocity_unit
        yield (
            prediction,
            found,
            sight_fields(found, prediction.outputs, channels.side, unit, channels.tuning.sight),
        )


class OuterModel:
    """A folder with card.json, model.keras and arrays.h5."""

    def __init__(self, folder: Path) -> None:
        self.card, self.provenance = read_outer_card(folder)
        with whole_model(folder):
            require_checksum(folder / ARRAYS, self.card.checksums[ARRAYS])
            self.network = load_network(folder, self.card.checksums[WEIGHTS])
        stored = read_arrays(folder / ARRAYS)
        self.weights = [stored[str(index)] for index in range(len(stored.values))]
        """Of the small network, as `posterior` takes them."""

    def predictor(self, side: float | None = None) -> Predictor[OuterChannels]:
        """Return the U-Net with its channels."""
        return Predictor(self.network, self.card.reader(side))
