"""A few of a suite's maps, saved so that figures need no terabytes."""

import json
from pathlib import Path

import numpy as np

from darkmap.io.provenance import Provenance
from darkmap.io.store import write_arrays
from darkmap.multifield.map_sets import MapSet
from darkmap.multifield.settings import MAPS_PER_SIMULATION, Source

EXAMPLES = 6


def save_examples(*, source: Source, fields: list[str], output: Path, provenance: Provenance) -> None:
    """Write log10 of the first map of the first simulations, as (maps, pixels, pixels) for each field."""
    maps = MapSet(source, fields)
    rows = np.arange(0, maps.count, MAPS_PER_SIMULATION)[:EXAMPLES]
    arrays = dict(zip(fields, np.moveaxis(maps.logs(rows, relative=False), -1, 0)))
    labels = json.dumps(maps.labels[:EXAMPLES].to_dict("records"))
    write_arrays(
        output, arrays | {"box": maps.box, "labels": labels}, provenance | {"simulation": source.label}
    )
