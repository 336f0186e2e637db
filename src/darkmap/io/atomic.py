"""Writes that either finish or leave nothing under the final name."""

import errno
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from darkmap.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `path` on success."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{path.name}.partial-", dir=path.parent) as scratch:
            draft = Path(scratch) / path.name
            try:
                yield draft
            except OSError, RuntimeError, InputError:
                # NumPy, astropy and HDF5 drop the errno of a full disk, and one more write brings it back.
                with (draft / ".probe" if draft.is_dir() else draft).open("ab") as file:
                    file.write(bytes(2**20))
                raise
            if draft.is_dir() and path.is_dir():
                shutil.move(path, Path(scratch) / ".replaced")
            draft.replace(path)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(
            f"There is no room on the disk for {path}. Finished results are intact: make room, and run again."
        ) from error


@contextmanager
def atomic_files(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yield a scratch folder, whose files on success replace all `names` in `folder`. Other files there stay.

    The first name leaves first and arrives last, so that the set is whole wherever it is present.
    """
    with atomic(folder / names[0]) as marker:
        yield (scratch := marker.parent)
        for name in names:
            with suppress(FileNotFoundError):
                (folder / name).rename(scratch / f".replaced-{name}")
        for name in names[1:]:
            with suppress(FileNotFoundError):
                (scratch / name).rename(folder / name)
