"""The masses of the named groups or, in a mock, of its highest peaks."""

from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter

from darkmap.fields.cubes import smooth, sphere_weights, voxel_positions, voxel_radii
from darkmap.io.products import read_cubes
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.local.maps.landmarks import GROUPS
from darkmap.local.query import Map

RADII = (1.0, 2.0)  # Mpc/h
PEAKS = 10


def weigh_groups(
    *, maps: list[Path], output: Path, provenance: Provenance, truth: Path | None = None
) -> None:
    """Write the mass in spheres about each group that the cube holds. `maps` are the files of one map."""
    found, rows = Map(maps[0].parent), []
    cells, places = (
        len(found.density),
        _peaks(found) if truth else {name: found.group(name) for name in GROUPS},
    )
    for radius in (radius for radius in RADII if radius >= found.side / cells / 2):
        inside = {name: at for name, at in places.items() if np.abs(at).max() + radius <= found.side / 2}
        centres = np.array(list(inside.values()))
        table = found.mass(centres, radius) if truth else found.group_mass(list(inside), radius)
        table.insert(0, "group", list(inside))
        if truth:
            spheres = sphere_weights(cells, found.side, centres, radius)
            mean = spheres @ read_cubes(truth)["DENSITY"].ravel()
            table["true_mass"] = mean * found.mean_mass(radius)
        rows += table.to_dict("records")
    write_document(output, {"groups": rows, "coverage": found.coverage}, found.provenance | provenance)


def _peaks(found: Map) -> dict[str, np.ndarray]:
    cells, voxel = len(found.density), found.side / len(found.density)
    smoothed = smooth(found.density, min(RADII) / voxel)
    tops = smoothed == maximum_filter(smoothed, 2 * int(np.ceil(max(RADII) / voxel)) + 1)
    inside = voxel_radii(cells, found.side) < found.side / 2 - max(RADII)
    tops.flat[np.argmax(smoothed * inside)] = True
    positions = voxel_positions(cells, found.side)[tops & inside][np.argsort(-smoothed[tops & inside])]
    return {f"Peak {rank}": position for rank, position in enumerate(positions[:PEAKS], 1)}
