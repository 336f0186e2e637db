"""The default catalogue: a mock from the test split, with the truth behind it."""

from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from darkmap.fields.frames import angles, to_galactic
from darkmap.io.catalog import UNITS, write_catalog
from darkmap.io.products import Layer, write_cubes
from darkmap.io.provenance import Provenance
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import modulus
from darkmap.local.survey.selection_function import read_survey


def write_mock_catalog(
    *, test: list[Path], survey: Path, catalog: Path, truth: Path, provenance: Provenance
) -> None:
    """Write what the first test observer would publish, and the density around it."""
    observing = read_survey(survey)[0]
    assert observing
    mocks = Mocks(test, observing, drop_flagged=True)
    seen, density = mocks.fixed(0), mocks.truth(0)
    glon, glat = angles(to_galactic(seen.direction))
    dm = modulus(seen.distance, observing.h)
    columns = {"glon": glon, "glat": glat, "v_gsr": seen.velocity}
    columns |= {
        "dm": np.where(seen.measured, dm, np.nan),
        "e_dm": np.where(seen.measured, seen.error, np.nan),
    }
    columns |= {"pgc": np.full(len(seen), np.nan), "b_mag": seen.magnitude + dm}
    columns["k_mag"] = columns["b_mag"] - seen.colour
    parent = "a KT2017-like parent" if observing.parent else None
    name = f"CF3-like mock{f' with {parent}' if parent else ''} from {mocks.simulation}"
    provenance = provenance | {"catalog": name, "simulation": mocks.simulation}
    meta: dict[str, Any] = {"name": name, "corrections": [], "redshifts": parent, "mock": True}
    table = Table({key: columns[key].round(4) for key in (*UNITS, "k_mag")}, meta=meta)
    write_catalog(catalog, table, provenance)
    write_cubes(
        truth, {"DENSITY": Layer(density, "True density over the cosmic mean.")}, mocks.side, provenance
    )
