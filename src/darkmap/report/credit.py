"""The line that every figure and table carries."""

from darkmap.io.provenance import Provenance


def credit(provenance: Provenance) -> str:
    """Say in one line which catalogue and simulation made a product."""
    labels = {"catalog": "Catalogue", "simulation": "Simulation", "test": "Test cubes"}
    return " ".join(f"{label}: {provenance[key]}." for key, label in labels.items() if key in provenance)
