"""Independent random streams from one seed."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *indices: int) -> np.random.Generator:
    """Return the generator for one purpose and item, whatever else has been drawn."""
    return np.random.default_rng(
        np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *indices))
    )


def log_uniform(limits: tuple[float, float], rng: np.random.Generator, size: int = 1) -> np.ndarray:
    """Draw factors whose logarithms are uniform."""
    return np.asarray(limits[0] * (limits[1] / limits[0]) ** rng.random(size))
