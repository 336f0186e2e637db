"""Which of the redshift surveys that a user names is a catalogue's parent, and which serves the outer level."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.settings import CATALOG_FILES


def surveys_by_role(names: Sequence[str]) -> tuple[str | None, str | None]:
    """Return the parent and the survey in K, among keywords and paths."""
    roles = [[name for name in names if _in_k(name) == wanted] for wanted in (False, True)]
    for found, role in zip(roles, ("have B magnitudes, as a catalogue's parent does", "are surveys in K")):
        if found[1:]:
            raise InputError(
                f"The redshift surveys {' and '.join(found)} both {role}. Give one of them, or merge them."
            )
    parent, k_survey = (next(iter(found), None) for found in roles)
    return parent, k_survey


def _in_k(name: str) -> bool:
    if name in CATALOG_FILES or not Path(name).is_file():
        return name == "2mrs"
    return _file_in_k(Path(name).resolve(), Path(name).stat().st_mtime_ns)


@lru_cache
def _file_in_k(path: Path, changed: int) -> bool:
    from darkmap.io.catalog import is_k_survey  # a run that names no file need not wait for astropy

    return is_k_survey(path)
