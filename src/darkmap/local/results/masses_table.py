"""The table of group masses."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from darkmap.io.store import read_document
from darkmap.local.statistics.intervals import LEVELS, describe_coverage
from darkmap.report.tables import escape, write_csv, write_latex

UNIT = 1e12  # Msun/h
HEADER = ["Group", "Distance", "Radius", "Expected", "Median", *(f"{level}%" for level in LEVELS), "Truth"]


def mass_cells(row: Mapping[str, Any]) -> list[str]:
    """Return a row under `HEADER`, as plain text."""

    def mass(name: str) -> str:
        return f"{float(f'{row[name] / UNIT:.3g}'):g}" if name in row else ""

    spans = (filter(None, (mass(f"mass_lower_{level}"), mass(f"mass_upper_{level}"))) for level in LEVELS)
    place = [row["group"], f"{row['distance']:.1f}", f"{row['radius']:g}"]
    return [
        *place,
        mass("mass"),
        mass("mass_median"),
        *map(" to ".join, spans),
        *[mass("true_mass")] * ("true_mass" in row),
    ]


def write_masses_table(*, masses: Path, csv: Path, latex: Path) -> None:
    """Write the masses with their intervals, and those intervals' measured coverage."""
    found = read_document(masses)
    coverage = found["coverage"] or {}
    beside = {f"coverage_{level}": coverage[f"{level}_dense_spheres"] for level in LEVELS if coverage}
    write_csv(csv, [row | beside for row in found["groups"]], found.provenance)
    caption = r"The mass of all matter in spheres, in $10^{12}\,M_\odot/h$. Lengths are in Mpc/$h$. "
    cells = [[escape(cell) for cell in mass_cells(row)] for row in found["groups"]]
    header = [escape(name) for name in HEADER[: len(cells[0])]]
    write_latex(
        latex, header, cells, caption + escape(describe_coverage(coverage, "dense_spheres")), found.provenance
    )
