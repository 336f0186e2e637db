"""One HTML file that shows a map, with all its data and scripts inside."""

import base64
import json
from pathlib import Path
from string import Template

import matplotlib
import numpy as np
from plotly.offline import get_plotlyjs

from darkmap.fields.cubes import PLANES, smooth
from darkmap.io.atomic import atomic
from darkmap.io.catalog import read_catalog
from darkmap.io.products import read_cubes
from darkmap.local.maps.folder import MapFolder
from darkmap.local.maps.landmarks import group_positions
from darkmap.local.statistics.intervals import describe_coverage
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.report.credit import credit
from darkmap.report.style import DENSITY_COLOURS, SCATTER_COLOURS

SAMPLES, MOST_CELLS, SOLID_CELLS = 3, 128, 32
STEPS_PER_DEX = 5000  # of the 16-bit integers in which cubes are stored
DENSITY_RANGE = (-1.3, 2.0)  # of log10
PAGE = Path(__file__).with_name("viewer.html")


def write_viewer(*, density: Path, output: Path, catalog: Path | None = None) -> None:
    """Write the page of the map in the folder of `density`, with the catalogue's galaxies where they were measured."""
    found, cubes = MapFolder(density.parent), read_cubes(density)
    side, cells = found.side, len(found.density)
    densities = {"Mean": found.density}
    if found.samples:
        drawn = found.samples["density"][:SAMPLES]
        densities |= {f"Sample {number}": cube for number, cube in enumerate(drawn, 1)}
    shown = {
        "logarithmic": True,
        "unit": "density / mean",
        "range": DENSITY_RANGE,
        "colours": _colours(DENSITY_COLOURS),
    }
    fields = [{"name": name, "values": _packed(_log(cube)), **shown} for name, cube in densities.items()]
    if "UPPER_68" in cubes.values:
        width = (_log(cubes["UPPER_68"]) - _log(cubes["LOWER_68"])) / 2
        scale = {
            "unit": "68% half-width, dex",
            "range": (0, float(np.percentile(width, 99.5))),
            "colours": _colours(SCATTER_COLOURS),
        }
        fields.insert(1, {"name": "Uncertainty", "values": _packed(width), "logarithmic": False, **scale})
    groups = {} if cubes.provenance.get("mock") else group_positions(found.h)
    data = {
        "side": side,
        "planes": PLANES,
        "stepsPerDex": STEPS_PER_DEX,
        "fields": fields,
        "solid": _packed(_log(smooth(found.density, cells / SOLID_CELLS / 2)), SOLID_CELLS),
        "galaxies": _galaxies(catalog, found.h, side) if catalog else [],
        "groups": [
            {"name": name, "at": at.tolist()} for name, at in groups.items() if np.abs(at).max() < side / 2
        ],
        "credit": f"{credit(cubes.provenance)} {describe_coverage(found.coverage, 'voxels')}",
    }
    parts = {
        "data": json.dumps(data).replace("<", r"\u003c"),  # so that no name can end the script
        "plotly": get_plotlyjs(),
        "script": PAGE.with_suffix(".js").read_text("utf-8"),
    }
    with atomic(output) as draft:
        draft.write_text(Template(PAGE.read_text("utf-8")).substitute(parts), "utf-8")


def _log(cube: np.ndarray) -> np.ndarray:
    return np.log10(np.maximum(cube, 1e-6))


def _packed(cube: np.ndarray, most: int = MOST_CELLS) -> str:
    """Return a cube, halved until it has at most so many cells, as 16-bit integers in Base64."""
    while len(cube) > most and len(cube) % 2 == 0:
        cube = cube.reshape((len(cube) // 2, 2) * 3).mean(axis=(1, 3, 5))
    return base64.b64encode(np.rint(cube.clip(-6, 6) * STEPS_PER_DEX).astype("<i2").tobytes()).decode()


def _colours(name: str) -> list[tuple[float, str]]:
    return [
        (share, matplotlib.colors.to_hex(matplotlib.colormaps[name](share)))
        for share in np.linspace(0, 1, 17)
    ]


def _galaxies(catalog: Path, h: float, side: float) -> list[dict[str, object]]:
    table = read_catalog(catalog, named=True, required=("glat", "dm", "e_dm"))
    seen = ObservedGalaxies.from_catalog(table, h)
    names = table["name"] if "name" in table.colnames else [""] * len(table)
    position = seen.position.round(2)
    return [
        {
            "name": str(names[row])
            or (f"PGC {table['pgc'][row]:.0f}" if table["pgc"][row] > 0 else f"row {row + 1}"),
            "at": position[row].tolist(),
        }
        for row in np.flatnonzero(seen.measured & (np.abs(position).max(axis=1) < side / 2))
    ]
