"""The little that figures and metrics take from the reduced maps themselves."""

from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.histograms import bin_centres
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_arrays
from darkmap.lensing.recipes import RECIPES
from darkmap.lensing.representations import EDGES, Reduced, open_inputs
from darkmap.lensing.settings import Method


def save_example(*, reduced: list[Path], output: Path, provenance: Provenance) -> None:
    """Save the paper's two cubes of the first line of sight, and the share of each scale that its PDF leaves out."""
    maps, method = open_inputs(reduced), Method(**RECIPES["paper"])
    units = maps.units(np.ones(len(maps.groups), bool))
    content: dict[str, Any] = {"model": maps.classes[0]}
    for name in ("pdf", "peaks"):
        content |= {name: maps.feature(name, method, units)[0, 0], f"{name}_range": EDGES[name][[0, -1]]}
    content["redshifts"] = maps.geometry.redshifts if isinstance(maps, Reduced) else maps.redshifts
    if isinstance(maps, Reduced):
        planes, scales = range(len(maps.geometry.redshifts)), range(units.shape[1] - 1)
        edges, rms = np.array([-np.inf, *EDGES["pdf"][[0, -1]], np.inf]), maps.joined("rms")
        for name, power in (("pixels", 0), ("variance", 2)):
            sums = maps.binned("values", planes, scales, units, edges, bin_centres() ** power)
            below, within, above = np.sum(
                sums * rms[:, :, planes, :-1, None] ** power, axis=(0, 1)
            ).transpose(2, 0, 1)
            content[f"overflow_{name}"] = (below + above) / (below + within + above)
    write_arrays(output, content, provenance | {"simulation": maps.label})
