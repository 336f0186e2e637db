"""The model card: all that a stored model's predictions depend on, besides its weights.

`calibration.calibrate_model` builds it.
"""

import json
from pathlib import Path
from typing import Any

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document, write_document
from darkmap.learn.model_files import CARD, whole_model
from darkmap.local.features.channels import Encoding
from darkmap.local.statistics.guard import CHECKS
from darkmap.local.statistics.intervals import without_velocities
from darkmap.local.tuning import Sampling

CARD_FORMAT = 2
# The numbers that release 0.1 had in its code, and the floor on a catalogue's errors. They must never change.
FORMAT_1_NUMBERS = Path(__file__).with_name("format_1.json")


class Card(Encoding):
    """The encoding of a model's input, the calibration of its samples, and the record of its training."""

    sampling: Sampling
    h: float
    """At which a catalogue is read, unless another is given."""
    omega_m: float
    simulation_h: float
    """With `omega_m`, the cosmology of the training box."""
    coverage: dict[str, Any] | None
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
        values = _from_format_1(stored.values) if stored.version == 1 else stored.values
        card = Card(**values)
        for part in ("settings", "tuning", "sampling"):
            if card.plain(part)[part] != values[part]:  # a default has filled a gap
                raise KeyError(f"a value of {part}")
    return card, stored.provenance


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 lacked the tuned numbers and h, had one list of channels, and kept the guard's ranges by label."""
    card = stored | json.loads(FORMAT_1_NUMBERS.read_bytes())
    card["sampling"]["inflation"], names = card.pop("widening", 0.0), card["channels"]
    split = names.index("flow_x") if "flow_x" in names else len(names)
    return (
        card
        | {
            "settings": card["settings"] | {"reuse_mocks": False},
            "h": card["survey"]["h"] if card["survey"] else 0.6777,
            "simulation_h": 0.6774,  # of TNG and of the built-in universe; EAGLE's is 0.04% higher
            "channels": {"galaxies": names[:split]} | ({"smooth": names[split:]} if names[split:] else {}),
            "coverage": without_velocities(card["coverage"]),
            "mock_ranges": dict(zip(CHECKS, card["mock_ranges"].values())),
        }
    )
