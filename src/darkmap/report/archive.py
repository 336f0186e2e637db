"""An archive from which every figure and table can be redrawn, and the map queried."""

import io
import json
import tarfile
from pathlib import Path
from typing import Any

from darkmap.io.atomic import atomic
from darkmap.io.store import read_document
from darkmap.learn.model_files import ARRAYS, CARD
from darkmap.report.credit import credit
from darkmap.report.tables import escape_markdown

CONFIG = "archive.yaml"
REFERENCES = (
    "Cosmicflows-3: Tully, Courtois & Sorce 2016, AJ 152, 50",
    "Cosmicflows-4: Tully et al. 2023, ApJ 944, 94",
    "Magnitudes, redshifts and groups: Kourkchi & Tully 2017, ApJ 843, 16",
    "2MRS: Huchra et al. 2012, ApJS 199, 26",
)


def write_archive(
    *, data: list[Path], networks: list[Path], config: dict[str, Any], citation: Path, output: Path
) -> None:
    """Pack `data`, the cards of the models in it, the weights of `networks`, the settings and a guide."""
    files = {path / CARD if path.is_dir() else path for path in (*data, *networks)}
    files |= {
        file for folder in networks for name in (CARD, "*.keras", ARRAYS) for file in folder.rglob(name)
    }
    written = {
        CONFIG: json.dumps(config | {"archived": True}, indent=2),  # JSON is YAML
        "README.md": _guide(config["name"], [path for path in data if path.name == "summary.json"][:1]),
        "CITATION.cff": citation.read_text("utf-8"),
    }
    with atomic(output) as draft, tarfile.open(draft, "w:gz", compresslevel=1, dereference=True) as archive:
        for name, text in written.items():
            entry = tarfile.TarInfo(name if name == CONFIG else str(output.parent / name))
            entry.size = len(content := text.encode())
            archive.addfile(entry, io.BytesIO(content))
        for file in sorted(files):
            archive.add(
                file, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False)
            )


def _guide(name: str, summaries: list[Path]) -> str:
    """Say how to use and cite the archive. Only that of a local map has a summary."""
    parts = [
        f"# The darkmap run {name}",
        f"To redraw the figures and tables, run `darkmap run TARGET --configfile {CONFIG}` where you unpacked this. "
        "TARGET is `local`, `multifield` or `lensing`, or one figure such as `figure6`.",
        "CITATION.cff says what to cite for darkmap and its methods.",
    ]
    for summary in summaries:
        parts += [
            "## The map",
            escape_markdown(credit(read_document(summary).provenance)),
            f"```sh\ndarkmap query {summary.parent} --group Virgo --radius 2\n"
            f"darkmap view {summary.parent} -o viewer.html\n```",
            "Where the map used one of these catalogues, cite it and acknowledge CDS/VizieR:",
            "\n".join(f"- {reference}" for reference in REFERENCES),
        ]
    return "\n\n".join(parts) + "\n"
