"""The state of an unfinished training, kept where a rerun finds it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from darkmap.errors import InputError
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, write_arrays
from darkmap.learn.backend import ops
from darkmap.learn.model_files import job_digest, unfinished


class Checkpoints:
    """A folder named by a digest of the settings, data and code, so that no other run can resume it."""

    def __init__(self, parent: Path, provenance: Provenance) -> None:
        self.folder = parent / job_digest(provenance)
        self.provenance = provenance

    @classmethod
    def beside(cls, model: Path, provenance: Provenance) -> Self:
        """Keep the state beside a model's folder."""
        return cls(unfinished(model), provenance)

    def has(self, name: str) -> bool:
        """Return whether `name` was saved."""
        return self._path(name).exists()

    def save(self, name: str, variables: Sequence[Any], notes: Any = None) -> None:
        """Store variables with JSON notes."""
        arrays = {
            str(index): ops.convert_to_numpy(value).reshape(-1) for index, value in enumerate(variables)
        }
        write_arrays(self._path(name), {**arrays, "notes": json.dumps(notes)}, self.provenance, verified=True)

    def restore(self, name: str, variables: Sequence[Any]) -> Any:
        """Assign the stored values to the variables, and return the notes."""
        try:
            stored = read_arrays(self._path(name))
        except InputError as error:
            raise InputError(
                f"The checkpoint {self._path(name)} is damaged. Delete {self.folder} to train from the start."
            ) from error
        for index, variable in enumerate(variables):
            variable.assign(stored[str(index)].reshape(variable.shape))
        return json.loads(stored["notes"])

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.h5"
