"""The outer level's card: all that its predictions depend on, besides the weights of its two networks."""

from pathlib import Path
from typing import Any

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document
from darkmap.learn.model_files import CARD, whole_model
from darkmap.local.outer.channels import OuterEncoding
from darkmap.local.outer.covariance import Covariance

OUTER_FOLDER = "outer"  # within a model's folder


class OuterCard(OuterEncoding):
    """The encoding, and what was fitted on validation mocks."""

    covariance: Covariance
    motion_error: float
    """Of each component of the observer's predicted motion, in km/s."""
    coverage: dict[str, Any]
    checksums: dict[str, str]
    """Of the weights' files."""
    history: list[dict[str, Any]]


def read_outer_card(folder: Path) -> tuple[OuterCard, Provenance]:
    """Read the card in `folder`."""
    stored = read_document(folder / CARD)
    with whole_model(folder):
        return OuterCard(**stored.values), stored.provenance
