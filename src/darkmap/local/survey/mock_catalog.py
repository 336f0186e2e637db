"""The default catalogue: a mock from the test split, with the truth behind it."""

from pathlib import Path
from typing import Any

import numpy as np
from astropy.table import Table

from darkmap.fields.frames import angles, to_galactic
from darkmap.io.catalog import write_catalog
from darkmap.io.products import Layer, write_cubes
from darkmap.io.provenance import Provenance
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import modulus
from darkmap.local.survey.selection_function import read_survey


def published(mocks: Mocks, index: int) -> Table:
    """Return the catalogue that an observer would publish."""
    assert mocks.survey
    seen = mocks.fixed(index)
    (glon, glat), dm = angles(to_galactic(seen.direction)), modulus(seen.distance, mocks.survey.h)
    columns = {
        "pgc": np.full(len(seen), np.nan),
        "glon": glon,
        "glat": glat,
        "dm": np.where(seen.measured, dm, np.nan),
        "e_dm": np.where(seen.measured, seen.error, np.nan),
        "v_gsr": seen.velocity,
        "b_mag": seen.magnitude + dm,
        "k_mag": seen.magnitude + dm - seen.colour,
    }
    parent = "a KT2017-like parent" if mocks.survey.parent else None
    name = f"CF3-like mock{f' with {parent}' if parent else ''} from {mocks.simulation}"
    meta: dict[str, Any] = {"name": name, "corrections": [], "redshifts": parent, "mock": True}
    return Table({key: values.round(4) for key, values in columns.items()}, meta=meta)


def write_mock_catalog(
    *, test: list[Path], survey: Path, catalog: Path, truth: Path, provenance: Provenance
) -> None:
    """Write what the first test observer would publish, and the density around it."""
    mocks = Mocks(test, read_survey(survey)[0], drop_flagged=True)
    table = published(mocks, 0)
    provenance = provenance | {"catalog": table.meta["name"], "simulation": mocks.simulation}
    write_catalog(catalog, table, provenance)
    layer = Layer(mocks.truth(0), "True density over the cosmic mean.")
    write_cubes(truth, {"DENSITY": layer}, mocks.side, provenance)
