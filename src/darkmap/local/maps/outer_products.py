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
from darkmap.io.store import Stored, read_arrays, read_document
from darkmap.local.maps.posterior import interval_layers, sample_layers
from darkmap.local.settings import Sky
from darkmap.local.statistics.intervals import sample_log_mean, sample_mean

SHELLS = (20, 40, 60, 80, 100)  # Mpc/h
FINEST_NSIDE = 32  # whose pixels are about a voxel wide at 100 Mpc/h


def write_outer_products(
    sight_lines: Path,
    drawn: Stored | None,
    outputs: Sequence[Path],
    scores: Path | None,
    sky: Sky,
    floor: float,
    provenance: Provenance,
) -> dict[str, Any]:
    """Write the `OUTER_FILES`, and return what the map's summary says of the level."""
    found = read_arrays(sight_lines)
    facts = json.loads(found["facts"]) | ({"coverage": read_document(scores)["coverage"]} if scores else {})
    side, coverage, observer = facts["side"], facts["coverage"], np.array(facts["observer"], np.float32)
    density, log_density, flow = found["density"], found["log_density"], found["coarse"][..., :3]
    edges, nside = [edge for edge in SHELLS if edge <= side / 2], min(sky.nside, FINEST_NSIDE)
    cubes, flows, columns = dict[str, Layer](), dict[str, Layer](), dict[str, Layer]()
    if drawn:
        densities, velocities = drawn["density_outer"], drawn["flow_outer"] + observer
        density, log_density, flow = (
            sample_mean(densities),
            sample_log_mean(densities, floor),
            sample_mean(velocities),
        )
        cubes = sample_layers(densities, coverage)
        columns = interval_layers(column_densities(densities, side, edges, nside), "", coverage, "sky_pixels")
        for index, axis in enumerate("XYZ"):
            flows |= interval_layers(
                velocities[..., index], f"V_SG{axis}_", coverage, "velocity_components", "km s-1"
            )
    cubes = {
        "DENSITY": Layer(density, "Expected density over the cosmic mean."),
        "LOG_DENSITY": Layer(log_density, "Expected log10 of the density over the cosmic mean."),
    } | cubes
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
        column_densities(density[None], side, edges, nside)[0],
        "Column density of the shell over that of the cosmic mean.",
    )
    own = provenance | {key: facts[key] for key in ("catalog", "simulation")}
    write_cubes(outputs[0], cubes, side, own)
    write_cubes(outputs[1], means | flows, side, own)
    write_sky(outputs[2], {"COLUMN": column} | columns, edges, own)
    return dict(facts)
