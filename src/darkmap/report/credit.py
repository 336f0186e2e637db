"""The line that every figure and table carries."""

from collections.abc import Iterable

from darkmap.io.provenance import Provenance

LABELS = {"catalog": "Catalogue", "simulation": "Simulation", "test": "Test cubes", "test_maps": "Test maps"}


def credit(provenance: Provenance) -> str:
    """Say in one line which catalogue and simulation made a product."""
    return " ".join(f"{label}: {provenance[key]}." for key, label in LABELS.items() if key in provenance)


def joined(records: Iterable[Provenance]) -> Provenance:
    """Return the first record, with the labels of all."""
    records = list(records)
    labels = {key: dict.fromkeys(record[key] for record in records if key in record) for key in LABELS}
    return records[0] | {key: "; ".join(names) for key, names in labels.items() if names}
