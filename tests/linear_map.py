"""A map with linear fields, whose samples are those fields times `FACTORS`."""

import json

import numpy as np

from darkmap.fields.cubes import voxel_positions
from darkmap.io.store import write_arrays, write_rows
from darkmap.local.maps.folder import MAP_FILES
from darkmap.local.maps.products import write_products
from darkmap.local.settings import Sky

KINDS = (
    "voxels",
    "spheres",
    "dense_spheres",
    "sky_pixels",
    "decay_pixels",
    "annihilation_pixels",
)
COVERAGE = {"measured_on": "9 test cubes"} | {
    f"{level}_{kind}": level - 1.5 for level in (68, 95) for kind in KINDS
}
GRADIENT, SHEAR = np.array([0.01, -0.02, 0.03]), np.array([[1, 2, 0], [0, 3, 4], [5, 0, 6.0]])
FACTORS = np.arange(1, 100, dtype=np.float32) / 50  # their i-th percentile is i / 50


def write_map(folder, provenance, extra=0):
    density, flow = (
        np.float32(2 + voxel_positions(32, 40) @ GRADIENT + extra),
        np.float32(voxel_positions(16, 40) @ SHEAR),
    )
    # The network's own means are off, as a real one's are.
    values = {
        "density": density / 3,
        "log_density": np.log10(density),
        "flow": -flow,
        "position": np.ones((2, 3)),
    }
    values |= {"simulation_h": 0.68, "floor": 0.03}
    values |= {"side": 40, "h": 0.75, "omega_m": 0.3, "latitude": 10, "conserves_mass": True}
    values["checks"] = json.dumps({"mismatches": [], "coverage": COVERAGE})
    write_arrays(folder / "prediction.h5", values, provenance)
    rows = ({"density": density * factor, "flow": flow * factor} for factor in FACTORS)
    write_rows(folder / "samples.h5", rows, len(FACTORS), provenance)
    sky = Sky(nside=16)
    write_products(sky=sky, provenance=provenance, **{key: folder / name for key, name in MAP_FILES.items()})
    return folder
