"""A map's nested cubes, packed for the viewer."""

import base64
import zlib
from typing import Any

import numpy as np

from darkmap.io.products import read_cubes
from darkmap.io.store import read_document
from darkmap.local.maps.folder import LEVEL_FILE, MAP_FILES, MapFolder, MapLevel
from darkmap.local.statistics.intervals import describe_coverage

SAMPLES, MOST_CELLS = 3, 128
LIMITS = ("median", "lower_68", "upper_68")
# The steps to which values are rounded: in dex, and in km/s for the flow.
MEAN_STEP, LIMIT_STEP, SAMPLE_STEP, FLOW_STEP = 0.004, 0.008, 0.03, 1.0
LEAST_DENSITY = 1e-3
MAIN = ""  # the level of density.fits has no name


def named_levels(found: MapFolder) -> dict[str, MapLevel]:
    """Return the levels from the largest, by the names that their files and samples carry."""
    inner = read_document(found.folder / MAP_FILES["summary"]).values.get("levels", ())
    return ({"outer": found.outer} if found.outer else {}) | dict(zip((MAIN, *inner), found.levels))


def packed_level(found: MapFolder, name: str, level: MapLevel) -> dict[str, Any]:
    """Return a level's mean, its limits and first samples if it has them, and its flow."""
    fields = {"mean": (level.density, MEAN_STEP)}
    if found.samples or found.samples_left_out:
        file = MAP_FILES["density"] if name == MAIN else LEVEL_FILE.format(name)
        stored = read_cubes(found.folder / file, [limit.upper() for limit in LIMITS])
        fields |= {limit: (stored[limit.upper()], LIMIT_STEP) for limit in LIMITS}
    if level.samples is not None:
        fields |= {f"sample_{n}": (cube, SAMPLE_STEP) for n, cube in enumerate(level.samples[:SAMPLES], 1)}
    flow = [] if level.flow is None else [level.flow[..., axis] for axis in range(3)]
    return {
        "side": level.side,
        "main": name == MAIN,
        "averaged": len(_averaged(level.density)) < len(level.density),
        "fields": {key: pack(log_density(_averaged(cube)), step) for key, (cube, step) in fields.items()},
        "flow": [pack(_averaged(component), FLOW_STEP) for component in flow],
        "coverage": describe_coverage(level.coverage, "voxels") if "median" in fields else "",
    }


def log_density(density: np.ndarray) -> np.ndarray:
    """Return log10 of densities, some of which may be zero."""
    return np.log10(np.maximum(density, LEAST_DENSITY))


def pack(values: np.ndarray, step: float) -> dict[str, Any]:
    """Round an array to steps and compress it.

    Differences along each axis leave small integers. Their signs go to the lowest bit, and their bytes are sorted by
    significance, so that the higher ones are runs of zeros.
    """
    steps = np.rint(values / step).astype(np.int32)
    for axis in range(steps.ndim):
        steps = np.diff(steps, axis=axis, prepend=np.int32(0))
    unsigned = ((steps << 1) ^ (steps >> 31)).astype("<u4").ravel()
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)  # on noise as good as a search for matches, and quick
    content = compressor.compress(unsigned.view(np.uint8).reshape(-1, 4).T[:width].tobytes())
    return {
        "shape": values.shape,
        "step": step,
        "bytes": base64.b64encode(content + compressor.flush()).decode(),
    }


def _averaged(cube: np.ndarray) -> np.ndarray:
    while len(cube) > MOST_CELLS and len(cube) % 2 == 0:
        cube = cube.reshape((len(cube) // 2, 2) * 3).mean(axis=(1, 3, 5))
    return cube
