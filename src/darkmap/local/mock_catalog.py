"""The default catalogue: a mock from the test split, with the truth behind it."""

from pathlib import Path

import numpy as np
from astropy.table import Table

from darkmap.fields.frames import angles, to_galactic
from darkmap.io.catalog import write_catalog
from darkmap.io.products import Layer, write_cubes
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document
from darkmap.local.mocks import Mocks
from darkmap.local.sightings import modulus
from darkmap.local.survey import Survey


def write_mock_catalog(
    *, test: list[Path], survey: Path, catalog: Path, truth: Path, provenance: Provenance
) -> None:
    """Write what the first test observer would publish, and the density around it."""
    observing = Survey(**read_document(survey)["survey"])
    mocks = Mocks(test, observing, drop_flagged=True)
    seen, density = mocks.fixed(0)
    glon, glat = angles(to_galactic(seen.direction))
    dm = modulus(seen.distance, observing.h)
    columns = {"glon": glon, "glat": glat, "dm": dm, "e_dm": seen.error, "v_gsr": seen.velocity}
    columns |= {"pgc": np.full(len(seen), np.nan), "b_mag": seen.magnitude + dm}
    name = f"CF3-like mock from {mocks.simulation}"
    provenance = provenance | {"catalog": name, "simulation": mocks.simulation}
    table = Table(
        {key: values.round(4) for key, values in columns.items()}, meta={"name": name, "corrections": []}
    )
    write_catalog(catalog, table, provenance)
    write_cubes(
        truth, {"DENSITY": Layer(density, "True density over the cosmic mean.")}, mocks.side, provenance
    )
