"""One HTML file that shows a map, with all its data and scripts inside."""

import base64
import hashlib
import json
import re
from graphlib import TopologicalSorter
from pathlib import Path
from string import Template

import matplotlib
import numpy as np

from darkmap.io.atomic import atomic
from darkmap.local.maps.folder import MapFolder
from darkmap.local.results.viewer_levels import named_levels, packed_level
from darkmap.local.results.viewer_places import packed_places
from darkmap.report.credit import credit
from darkmap.report.style import DENSITY_COLOURS, SCATTER_COLOURS

PAGE = Path(__file__).with_name("viewer_page")
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";$', re.M)
EXPORT = re.compile(r"^export (?=(?:async )?(?:function|const|class) (\w+))", re.M)


def write_viewer(*, density: Path, output: Path, catalog: Path | None = None) -> None:
    """Write the page of the map in the folder of `density`. A `catalog` adds to the map's own galaxies."""
    found = MapFolder(density.parent)
    data = {  # as viewer_page/data.js describes it
        "h": found.h,
        "levels": [packed_level(found, name, level) for name, level in named_levels(found).items()],
        "places": packed_places(found, catalog),
        "colours": {"density": _colours(DENSITY_COLOURS), "uncertainty": _colours(SCATTER_COLOURS)},
        "credit": credit(found.provenance | {"catalog": found.catalogs}),
    }
    style, script = (PAGE / "style.css").read_text("utf-8"), _joined_modules()
    page = Template((PAGE / "index.html").read_text("utf-8")).substitute(
        policy=f"default-src 'none'; base-uri 'none'; form-action 'none'; "
        f"style-src {_digest(style)}; script-src {_digest(script)}",
        style=f"<style>{style}</style>",
        script=f'<script type="module">{script}</script>',
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),  # so no name can end the script
    )
    with atomic(output) as draft:
        draft.write_text(page, "utf-8")


def _joined_modules() -> str:
    """Return the modules as one script, since a page that is one file has nowhere to import them from."""
    sources = {path.stem: path.read_text("utf-8") for path in sorted(PAGE.glob("*.js"))}
    needs = {name: [other for _, other in IMPORT.findall(source)] for name, source in sources.items()}
    parts = ["const modules = {};"]
    for name in TopologicalSorter(needs).static_order():
        body = EXPORT.sub("", IMPORT.sub(r"const \1 = modules.\2;", sources[name]))
        parts.append(f"{{\n{body}modules.{name} = {{ {', '.join(EXPORT.findall(sources[name]))} }};\n}}")
    return "\n".join(parts)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _colours(name: str) -> list[list[int]]:
    return list(matplotlib.colormaps[name](np.arange(256), bytes=True)[:, :3].tolist())
