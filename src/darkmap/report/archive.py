"""A small archive from which every figure and table can be redrawn."""

import io
import json
import tarfile
from pathlib import Path
from typing import Any

from darkmap.io.atomic import atomic
from darkmap.learn.model_files import ARRAYS, CARD

CONFIG = "archive.yaml"


def write_archive(*, data: list[Path], networks: list[Path], config: dict[str, Any], output: Path) -> None:
    """Pack the files `data`, the cards of the models among them, the weights of `networks`, and the settings."""
    files = {path / CARD if path.is_dir() else path for path in (*data, *networks)}
    files |= {
        file for folder in networks for name in (CARD, "*.keras", ARRAYS) for file in folder.rglob(name)
    }
    settings = json.dumps(config | {"archived": True}, indent=2).encode()  # JSON is YAML
    with atomic(output) as draft, tarfile.open(draft, "w:gz", compresslevel=1, dereference=True) as archive:
        entry = tarfile.TarInfo(CONFIG)
        entry.size = len(settings)
        archive.addfile(entry, io.BytesIO(settings))
        for file in sorted(files):
            archive.add(
                file, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", deep=False)
            )
