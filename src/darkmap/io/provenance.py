"""The record, stored in every product, of what made it."""

import hashlib
import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from darkmap import __version__
from darkmap.errors import InputError

Provenance = dict[str, Any]

# A file keeps the version in which its layout last changed.
FIRST_FORMAT, NEWEST_FORMAT = 1, 2
RECORDED_PACKAGES = [
    "astropy",
    "camb",
    "h5py",
    "healpy",
    "jax",
    "keras",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "scipy",
    "snakemake",
    "tensorflow",
]
# Larger inputs are sampled, since hashing a snapshot would double the time to read it.
WHOLE_CHECKSUM_BYTES = 2**28
SAMPLES, SAMPLE_BYTES = 256, 2**16


def record(settings: Mapping[str, Any], inputs: Iterable[Path]) -> Provenance:
    """Describe a job by its settings (seeds included), its inputs and its software."""
    versions = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        for found in metadata.distributions(name=package):
            versions.setdefault(package, found.version)
    return {
        "darkmap": __version__,
        "settings": dict(settings),
        "inputs": {str(path): checksum(path) for path in inputs},
        "packages": versions,
    }


def files_of(*paths: Path) -> list[Path]:
    """Return these files, and the files in these folders that are not hidden."""
    listed = (sorted(path.rglob("[!.]*")) if path.is_dir() else [path] for path in paths)
    return [file for names in listed for file in names if not file.is_dir()]


def checksum(*paths: Path) -> str:
    """Return the SHA-256 of files and folders or, if they are large, of evenly spaced samples."""
    files = files_of(*paths)
    sampled = sum(file.stat().st_size for file in files) > WHOLE_CHECKSUM_BYTES
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            if not sampled:
                hashlib.file_digest(stream, lambda: digest)
                continue
            size = file.stat().st_size
            digest.update(str(size).encode())
            samples = max(SAMPLES // len(files), 2)
            for sample in range(samples):
                stream.seek(size * sample // samples)
                digest.update(stream.read(SAMPLE_BYTES))
    return f"{'sampled-' if sampled else ''}sha256:{digest.hexdigest()}"


def lineage(provenance: Provenance) -> Provenance:
    """Return the part of a record that a later product keeps of the stage that wrote it."""
    return {key: provenance[key] for key in ("darkmap", "settings", "inputs")}


def require_known_format(path: Path, version: int) -> None:
    """Refuse a file that a later release wrote."""
    if version > NEWEST_FORMAT:
        raise InputError(
            f"{path} has format version {version}, and this darkmap reads up to {NEWEST_FORMAT}. "
            "Upgrade darkmap."
        )
