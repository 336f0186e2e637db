"""The outer level's density, flow and sky maps."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.frames import LOCAL_GROUP
from darkmap.fields.shells import column_densities
from darkmap.io.products import Layer, write_cubes, write_sky
from darkmap.io.provenance import Provenance
from darkmap.io.store import Stored, read_arrays
from darkmap.local.maps.posterior import (
    EXPECTED,
    EXPECTED_LOG,
    density_layers,
    flow_layers,
    interval_layers,
    summarised_sky,
)
from darkmap.local.settings import Sky

SHELLS = (20, 40, 60, 80, 100)  # Mpc/h
FINEST_NSIDE = 32  # whose pixels are about a voxel wide at 100 Mpc/h


def write_outer_products(
    sight_lines: Path,
    drawn: Stored | None,
    outputs: Sequence[Path],
    sky: Sky,
    floor: float,
    provenance: Provenance,
) -> dict[str, Any]:
    """Write the `OUTER_FILES`, and return what the map's summary says of the level."""
    found = read_arrays(sight_lines)
    facts = json.loads(found["facts"])
    side, coverage, observer = facts["side"], facts["coverage"], np.array(facts["observer"], np.float32)
    flow, edges = found["coarse"][..., :3], [edge for edge in SHELLS if edge <= side / 2]
    nside, flows, columns = min(sky.nside, FINEST_NSIDE), dict[str, Layer](), dict[str, Layer]()
    cubes = {
        "DENSITY": Layer(found["density"], EXPECTED),
        "LOG_DENSITY": Layer(found["log_density"], EXPECTED_LOG),
    }
    if drawn:
        densities = drawn["density_outer"]
        cubes, (flow, flows) = (
            density_layers(densities, floor, coverage),
            flow_layers(drawn["flow_outer"], coverage, observer),
        )
        shells = summarised_sky(densities, side, edges, nside)["columns"]
        columns = interval_layers(shells, len(densities), "", coverage, "sky_pixels")
    means, frames = {}, {"V_GAL": ("Galactic", observer), "V_LG": ("Local Group", LOCAL_GROUP)}
    for index, axis in enumerate("XYZ"):
        cards = {
            card: (round(float(motion[index]), 1), f"subtract for the {name} frame")
            for card, (name, motion) in frames.items()
        }
        means[f"V_SG{axis}"] = Layer(
            flow[..., index], f"Velocity along SG{axis} in the CMB frame.", "km s-1", cards
        )
    column = Layer(
        column_densities(cubes["DENSITY"].values[None], side, edges, nside)[0],
        "Column density of the shell over that of the cosmic mean.",
    )
    own = provenance | {key: facts[key] for key in ("catalog", "simulation")}
    write_cubes(outputs[0], cubes, side, own)
    write_cubes(outputs[1], means | flows, side, own)
    write_sky(outputs[2], {"COLUMN": column} | columns, edges, own)
    return dict(facts)
