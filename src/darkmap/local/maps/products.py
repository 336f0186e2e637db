"""The maps that users take away: density, flow and sky."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.cubes import smooth, voxel_centres, voxel_radii
from darkmap.fields.gravity import isolated_potential, linear_flow, relative_flow
from darkmap.fields.shells import angular_covariance, column_densities, fit_exponential, outside_mask
from darkmap.io.products import MAP_FORMAT, Layer, read_cubes, write_cubes, write_sky
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import Stored, read_arrays, write_document
from darkmap.local.maps.outer_products import write_outer_products
from darkmap.local.maps.posterior import EXPECTED, EXPECTED_LOG, density_layers, flow_layers, sky_layers
from darkmap.local.maps.realizations import Sums, coarsen
from darkmap.local.settings import Sky
from darkmap.local.statistics.intervals import (
    NO_VELOCITY_INTERVALS,
)

SEPARATIONS = np.arange(0, 60.01, 0.25)  # degrees
PEAK_SMOOTHING = 1.0  # Mpc/h
STABILITY = (
    "of the network's own mean over realizations: its stability under the distance errors, and no error bar."
)


def write_products(
    *,
    prediction: Path,
    density: Path,
    flow: Path,
    columns: Path,
    summary: Path,
    sky: Sky,
    provenance: Provenance,
    realizations: Sequence[Path] = (),
    samples: Path | None = None,
    integrals: Path | None = None,
    levels: Sequence[Path] = (),
    sight_lines: Path | None = None,
    outer: Sequence[Path] = (),
) -> None:
    """Write a model's maps. Where there are samples, every expected value is their mean.

    The intervals carry the coverage on the model's card.
    `levels` has a file for each inner level's density, and `outer` has the `OUTER_FILES`.
    """
    found = read_arrays(prediction)
    provenance = found.provenance | provenance | {"prediction": lineage(found.provenance)}
    side, edges = float(found["side"]), sky.within(found["side"])
    network_density, drawn = found["density"], read_arrays(samples, on_disk=True) if samples else None
    facts = json.loads(found["checks"]) | {"samples": 0}
    meaning = EXPECTED if found["conserves_mass"] else "Ten to LOG_DENSITY, given the catalogue as published."
    cubes = {
        "DENSITY": Layer(found["density"], meaning),
        "LOG_DENSITY": Layer(found["log_density"], EXPECTED_LOG),
    }
    velocities, bounds = dict[str, Layer](), dict[str, Layer]()
    if drawn and integrals:
        coverage = facts["coverage"]
        provenance["samples"], facts["samples"] = drawn.provenance["settings"], len(drawn["density"])
        cubes = density_layers(drawn["density"], found["floor"], coverage)
        mean_flow, velocities = flow_layers(drawn["flow"], coverage)
        found = replace(found, values=found.values | {"density": cubes["DENSITY"].values, "flow": mean_flow})
        bounds, summed = sky_layers(drawn["density"], found, edges, sky.nside, coverage)
        write_sky(integrals, summed, (edges[0], edges[-1]), provenance)
    maps, facts = _column_layers(found["density"], side, sky) | bounds, _describe_map(found) | facts
    if realizations:
        parts = [read_arrays(path) for path in realizations]
        sums = Sums.combine(sky, side, (part.values for part in parts))
        provenance["realizations"] = [part.provenance["settings"] for part in parts]
        cubes["LOG_STD"] = Layer(sums.moments("log_density")[1], f"Deviation of LOG_DENSITY {STABILITY}")
        for prefix, name in {"": "log_column", "COARSE_": "log_coarse"}.items():
            mean, deviation = sums.moments(name)
            maps[f"{prefix}LOG_MEAN"] = Layer(
                mean, f"Mean over realizations of log10({prefix}COLUMN) of the network's own mean."
            )
            maps[f"{prefix}LOG_STD"] = Layer(deviation, f"Deviation of log10({prefix}COLUMN) {STABILITY}")
            ratio = np.divide(np.abs(mean), deviation, out=np.full_like(mean, np.nan), where=deviation > 0)
            maps[f"{prefix}SNR"] = Layer(ratio, f"|{prefix}LOG_MEAN| / {prefix}LOG_STD.")
        facts |= {
            "realizations": sums.totals["count"],
            **_describe_shells(sums, maps, edges, found["latitude"]),
        }
    if drawn:
        maps["NETWORK_COARSE_COLUMN"] = Layer(
            _column_layers(network_density, side, sky)["COARSE_COLUMN"].values,
            "COARSE_COLUMN of the network's own mean, for comparisons with models that have no samples.",
        )
    facts["levels"] = facts.get("levels", {}) if drawn else {}
    for path, (name, level) in zip(levels, facts["levels"].items()):
        assert drawn
        layers = density_layers(drawn[f"density_{name}"], found["floor"], level["coverage"])
        write_cubes(path, layers, level["side"], provenance)
    if sight_lines:
        facts["outer"] = write_outer_products(sight_lines, drawn, outer, sky, found["floor"], provenance)
    write_cubes(density, cubes, side, provenance)
    write_cubes(
        flow,
        _mean_flow_layers(found, "" if velocities or not drawn else NO_VELOCITY_INTERVALS) | velocities,
        side,
        provenance,
    )
    write_sky(columns, maps, edges, provenance)
    write_document(summary, facts, provenance, MAP_FORMAT)


def write_true_sky(*, truth: Path, output: Path, sky: Sky, provenance: Provenance) -> None:
    """Write the column densities of the mock's true cube."""
    cube = read_cubes(truth)
    layers = _column_layers(cube["DENSITY"], cube["side"], sky)
    write_sky(output, layers, sky.within(cube["side"]), cube.provenance | provenance)


def _column_layers(density: np.ndarray, side: float, sky: Sky) -> dict[str, Layer]:
    columns = column_densities(density[None], side, sky.within(side), sky.nside)[0]
    return {
        "COLUMN": Layer(columns, "Column density of the shell over that of the cosmic mean."),
        "COARSE_COLUMN": Layer(
            coarsen(columns, sky), f"COLUMN in pixels of Nside {sky.coarse_nsides}, by shell."
        ),
    }


def _mean_flow_layers(found: Stored, remark: str) -> dict[str, Layer]:
    voxel = found["side"] / len(found["density"])
    potential = isolated_potential(found["density"], voxel, found["omega_m"])
    boundary = "Boundaries are isolated: space outside the cube has the mean density."
    if "flow" in found.values:
        relative, origin = found["flow"], f"tides included. {remark}"
    else:
        relative = relative_flow(found["density"], found["side"], found["omega_m"])
        origin = "from the linear flow."
    layers = {"POTENTIAL": Layer(potential, f"Peculiar gravitational potential. {boundary}", "km2 s-2")}
    for index, (axis, linear) in enumerate(zip("XYZ", linear_flow(potential, voxel, found["omega_m"]))):
        layers[f"LINEAR_V_SG{axis}"] = Layer(
            linear, f"Linear-theory flow along SG{axis}. {boundary}", "km s-1"
        )
        velocity = relative[..., index]
        meaning = f"Velocity along SG{axis} relative to the Milky Way, {origin}"
        layers[f"V_SG{axis}"] = Layer(velocity, meaning, "km s-1")
    return layers


def _describe_map(found: Stored) -> dict[str, Any]:
    density, side = found["density"], found["side"]
    cells = len(density)
    smoothed = smooth(density, PEAK_SMOOTHING * cells / side)
    return {
        "h": found["h"],
        "omega_m": found["omega_m"],
        "latitude": found["latitude"],
        "galaxies": len(found["position"]),
        "mean_density": density[voxel_radii(cells, side) < side / 2].mean(),
        "peak_position": voxel_centres(cells, side)[
            list(np.unravel_index(smoothed.argmax(), smoothed.shape))
        ],
        "peak_density": smoothed.max(),
    }


def _describe_shells(
    sums: Sums, maps: dict[str, Layer], edges: Sequence[float], latitude: float
) -> dict[str, Any]:
    high = outside_mask(maps["COARSE_COLUMN"].values, latitude)
    curves = [angular_covariance(power, SEPARATIONS) for power in sums.scatter_power()]
    shells = []
    for shell, (inner, outer) in enumerate(pairwise(edges)):
        height, angle = fit_exponential(SEPARATIONS, curves[shell])
        shells.append(
            {
                "radii": [inner, outer],
                "covariance_height": height,
                "covariance_angle": angle,
                "covariance_length": np.radians(angle) * (inner + outer) / 2,
                "mean_log_std": maps["COARSE_LOG_STD"].values[shell, high].mean(),
                "mean_snr": maps["COARSE_SNR"].values[shell, high].mean(),
            }
        )
    return {"shells": shells, "curves": {"separation": SEPARATIONS, "covariance": curves}}
