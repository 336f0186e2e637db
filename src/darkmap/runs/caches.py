"""A place for the libraries' caches, on machines where the home folder cannot be written."""

import os
from pathlib import Path

FALLBACK = Path(".snakemake/cache")


def writable(folder: Path) -> bool:
    """Return whether a folder can be made or written in."""
    base = next(path for path in (folder.resolve(), *folder.resolve().parents) if os.path.exists(path))  # noqa: PTH110
    return base.is_dir() and os.access(base, os.W_OK)


def redirect_caches() -> None:
    """Point Snakemake, numba and matplotlib at the current folder, if their own is out of reach."""
    if not writable(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")):
        os.environ["XDG_CACHE_HOME"] = str(FALLBACK.absolute())
        os.environ.setdefault("MPLCONFIGDIR", str(FALLBACK.absolute() / "matplotlib"))
