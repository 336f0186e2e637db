"""The table of the outer level's scores."""

from pathlib import Path

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document
from darkmap.report.tables import escape, write_csv, write_latex

# The key of each score, and its title.
COLUMNS = {
    "rms": "Error [km/s]",
    "linear_rms": "Linear [km/s]",
    "ratio": "Ratio of squares",
    "velocities_68": "Velocities, 68%",
    "velocities_95": "Velocities, 95%",
    "distances_68": "Distances, 68%",
    "distances_95": "Distances, 95%",
}


def write_outer_table(*, scores: Path, csv: Path, latex: Path, provenance: Provenance) -> None:
    """Write a row for each subset of the test galaxies that has any."""
    found = read_document(scores)
    provenance = found.provenance | provenance
    rows = [
        {"Galaxies": zone} | {title: found["scores"][key][row] for key, title in COLUMNS.items()}
        for row, zone in enumerate(found["zones"])
        if found["scores"]["rms"][row] is not None
    ]
    write_csv(csv, rows, provenance)
    cells = [[escape(row["Galaxies"]), *(f"{row[title]:.3g}" for title in COLUMNS.values())] for row in rows]
    write_latex(
        latex,
        list(map(escape, rows[0])),
        cells,
        "Velocities and distances on the outer level's test mocks.",
        provenance,
    )
