"""Another galaxy-halo relation for each mock, so that the intervals include what we do not know of the real one."""

import numpy as np

from darkmap.io.store import Stored
from darkmap.local.settings import Variations

PIVOT = -19.0  # M_B
TYPICAL_DENSITY = 10.0  # around a galaxy, over the cosmic mean


def traits(galaxies: Stored, grid: Stored) -> np.ndarray:
    """Return, for each galaxy, what the brightness, slope, satellites and environment of `Variations` multiply."""
    voxels = (galaxies["position"] / grid["voxel"]).astype(int) % len(grid["density"])
    environment = np.log10(np.clip(grid["density"][tuple(voxels.T)] / TYPICAL_DENSITY, 0.03, 30))
    columns = (np.ones(len(voxels)), galaxies["magnitude"] - PIVOT, ~galaxies["central"], environment)
    return np.stack(columns, axis=1, dtype=np.float32)


def varied(
    magnitude: np.ndarray, traits: np.ndarray, variations: Variations | None, rng: np.random.Generator
) -> np.ndarray:
    """Return one band's magnitudes under a newly drawn relation."""
    if not variations:
        return magnitude
    sizes = (
        variations.brightness,
        variations.slope,
        variations.satellites,
        variations.environment,
        variations.scatter,
    )
    *factors, scatter = rng.normal(0, sizes).astype(np.float32)
    return magnitude + traits @ factors + scatter * rng.standard_normal(len(magnitude), np.float32)
