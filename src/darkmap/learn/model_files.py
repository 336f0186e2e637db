"""A model's folder, for code that does not load its network."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from darkmap.errors import InputError
from darkmap.io.provenance import Provenance, checksum

CARD, WEIGHTS, ARRAYS = "card.json", "model.keras", "arrays.h5"


@contextmanager
def whole_model(folder: Path) -> Iterator[None]:
    """Turn a missing file or a card of another kind into a message."""
    try:
        yield
    except (KeyError, OSError, ValidationError) as error:
        raise InputError(
            f"{folder} is not a whole model of the kind that this command needs ({error}). "
            "Restore it or train it again."
        ) from error


def require_checksum(path: Path, expected: str) -> None:
    """Refuse a file of a model that differs from the one on its card."""
    if checksum(path) != expected:
        raise InputError(f"{path} is not the file that its card describes. Restore it.")


def job_digest(provenance: Provenance) -> str:
    """Return a name for a job's settings, data and code, so that no other job can resume its work."""
    identity = json.dumps([provenance["settings"], list(provenance["inputs"].values())], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def unfinished(output: Path) -> Path:
    """Return the folder for work in progress. Snakemake deletes the output itself before it retries a job."""
    return output.parent / ".unfinished" / output.name
