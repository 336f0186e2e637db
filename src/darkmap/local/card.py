"""A local model's card.json, and its migration from format 1."""

from pathlib import Path
from typing import Any

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document, write_document
from darkmap.learn.model_files import CARD, whole_model
from darkmap.local.guard import CHECKS
from darkmap.local.intervals import without_velocities
from darkmap.local.settings import Method
from darkmap.local.survey import Survey
from darkmap.settings import Settings

CARD_FORMAT = 2


class Card(Settings):
    """What a model's predictions depend on besides its weights, and the record of its training."""

    settings: Method
    channels: list[str]
    survey: Survey | None
    """None for exact mocks."""
    h: float
    """At which a catalogue is read, unless another is given."""
    omega_m: float
    simulation_h: float
    """With `omega_m`, the cosmology of the training box."""
    widening: float = 0.0
    coverage: dict[str, Any] | None = None
    """Of the intervals, on validation cubes."""
    mock_ranges: dict[str, list[float]]
    """Of the guard's statistics."""
    checksum: str
    """Of the weights."""
    checkpoint: str
    validation_ks: dict[str, float | None]
    parameters: int
    layers: list[dict[str, Any]]
    observers: dict[str, int]
    history: list[dict[str, Any]]


def write_card(folder: Path, card: Card, provenance: Provenance) -> None:
    """Write the card of the model in `folder`."""
    write_document(folder / CARD, card.plain(), provenance, CARD_FORMAT)


def read_card(folder: Path) -> tuple[Card, Provenance]:
    """Read the card of the model in `folder`, in any released format."""
    stored = read_document(folder / CARD)
    with whole_model(folder):
        return Card(
            **(_from_format_1(stored.values) if stored.version == 1 else stored.values)
        ), stored.provenance


def _from_format_1(card: dict[str, Any]) -> dict[str, Any]:
    """Format 1 lacked both values of h, and kept the guard's ranges under their labels, in the order of `CHECKS`."""
    return card | {
        "h": card["survey"]["h"] if card["survey"] else 0.6777,
        "simulation_h": 0.6774,  # of TNG and of the built-in universe; EAGLE's is 0.04% higher
        "coverage": without_velocities(card["coverage"]),
        "mock_ranges": dict(zip(CHECKS, card["mock_ranges"].values())),
    }
