"""The model card: all that a stored model's predictions depend on, besides its weights.

`calibration.calibrate_model` builds it.
"""

from pathlib import Path
from typing import Any

from pydantic import Field

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document, write_document
from darkmap.learn.model_files import CARD, whole_model
from darkmap.local.features.channels import Encoding
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.network.format_1.card import Lognormal, migrated

CARD_FORMAT = 2


class Trained(Encoding):
    """One level's network: the encoding of its input, and the record of its training."""

    coverage: dict[str, Any] | None
    """Of the intervals, on validation cubes."""
    checksum: str
    """Of the weights."""
    history: list[dict[str, Any]]


class Card(Trained):
    """A model, which is its outermost level with any inner ones."""

    levels: dict[str, Trained] = Field({})
    """Their weights are in NAME.keras."""
    lognormal: Lognormal | None = None
    """Only for a model of format 1."""
    h: float
    """At which a catalogue is read, unless another is given."""
    omega_m: float
    simulation_h: float
    """With `omega_m`, the cosmology of the training box."""
    mock_ranges: dict[str, list[float]]
    """Of the guard's statistics."""
    ranges_alone: dict[str, list[float]] = Field({})
    """The same for catalogues without a parent, if the model was trained both with and without."""
    checkpoint: str
    validation_ks: dict[str, float | None]
    parameters: int
    layers: list[dict[str, Any]]
    observers: dict[str, int]
    test_scores: dict[str, Any] = Field({})
    """Only for the model in the package."""

    def ranges_for(self, estimator: DistanceEstimator) -> dict[str, list[float]]:
        """Return the guard's ranges for a catalogue to which this estimator is `suited`."""
        return self.ranges_alone if self.ranges_alone and not estimator.parent else self.mock_ranges


def write_card(folder: Path, card: Card, provenance: Provenance) -> None:
    """Write the card of the model in `folder`."""
    write_document(folder / CARD, card.plain(), provenance, CARD_FORMAT)


def read_card(folder: Path) -> tuple[Card, Provenance]:
    """Read the card of the model in `folder`, in any released format."""
    stored = read_document(folder / CARD)
    with whole_model(folder):
        values = migrated(stored.values) if stored.version == 1 else stored.values
        card = Card(**values)
        for level, written in ((card, values), *zip(card.levels.values(), values.get("levels", {}).values())):
            for part in ("settings", "tuning"):
                if level.plain(part)[part] != written[part]:  # a default has filled a gap
                    raise KeyError(f"a value of {part}")
    return card, stored.provenance
