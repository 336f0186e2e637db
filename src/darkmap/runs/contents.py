"""Knowing the files that a run reads by their content, whatever their dates."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.provenance import checksum, files_of

CACHE = Path(".snakemake/checksums")


def content(paths: Iterable[Path | str]) -> str:
    """Return the checksum of those files and folders that exist. It is computed again only if one was written to."""
    files = files_of(*(path for path in map(Path, paths) if path.exists()))
    # No program can set the time of the last change of status, so it tells of every write and every move.
    states = [
        (str(file), (state := file.stat()).st_size, state.st_mtime_ns, state.st_ctime_ns) for file in files
    ]
    return cached(repr(states), lambda: checksum(*files))


def cached(key: str, compute: Callable[[], str]) -> str:
    """Return what `compute` gave for this key in an earlier call of the workflow, or else compute it."""
    known = CACHE / hashlib.sha256(key.encode()).hexdigest()
    with suppress(FileNotFoundError):
        return known.read_text()
    found = compute()
    with suppress(OSError, InputError), atomic(known) as draft:
        draft.write_text(found)
    return found


def altered(receipt: Path | str, paths: Iterable[Path | str]) -> list[str]:
    """Return the checksums of downloads that differ from their receipt. One that was deleted to make room does not."""
    if not Path(receipt).is_file():
        return []
    fetched = json.loads(Path(receipt).read_bytes())["checksums"]
    found = {path.name: content([path]) for path in map(Path, paths) if path.exists() and files_of(path)}
    return [value for name, value in found.items() if value != fetched.get(name)]
