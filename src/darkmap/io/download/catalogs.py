"""Galaxy catalogues from CDS and VizieR. They are free for cited scientific use, and are never shipped."""

import gzip
import os
import re
import zlib
from pathlib import Path

from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.download.transfer import UnavailableError, fetch
from darkmap.io.sheet import read_numbers

CDS_FOLDERS = {"cf3": "J/AJ/152/50", "kt2017": "J/ApJ/843/16", "2mrs": "J/ApJS/199/26"}
CF4_SOURCE, CF4_ROWS = "J/ApJ/944/94/table2", 55_877


def download_catalog(name: str, path: Path) -> None:
    """Fetch cf3, cf4, kt2017 or 2mrs to `path`, and check its number of rows."""
    if name == "cf4":
        vizier = os.environ.get("DARKMAP_VIZIER_URL", "https://vizier.cds.unistra.fr/viz-bin")
        fetch(f"{vizier}/asu-tsv?-source={CF4_SOURCE}&-out.max=unlimited&-out.all", path, _check_cf4)
        return
    folder = f"{os.environ.get('DARKMAP_CDS_URL', 'https://cdsarc.cds.unistra.fr/ftp')}/{CDS_FOLDERS[name]}"
    readme = path.with_name("ReadMe")

    def records(description: Path) -> int:
        listed = re.search(
            rf"^ *{re.escape(path.name)} +\d+ +(\d+)", description.read_text(errors="replace"), re.M
        )
        if not listed:
            raise InputError(f"the ReadMe does not list {path.name}")
        return int(listed[1])

    def unpack(draft: Path) -> bytes:
        content = draft.read_bytes()
        try:
            content = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(str(error)) from error
        if (rows := content.count(b"\n")) != records(readme):
            raise InputError(f"{rows} rows of {records(readme)}")
        return content

    fetch(f"{folder}/ReadMe", readme, records)
    if path.exists():
        return
    # CDS serves some tables packed and others plain.
    served = path.with_name(f".{path.name}.served")
    try:
        fetch(f"{folder}/{path.name}.gz", served, unpack)
    except UnavailableError:
        fetch(f"{folder}/{path.name}", served, unpack)
    with atomic(path) as draft:
        draft.write_bytes(unpack(served))
    served.unlink()


def _check_cf4(path: Path) -> None:
    if (rows := len(read_numbers(path, ("pgc", "dm")))) != CF4_ROWS:
        raise InputError(f"{rows} rows of {CF4_ROWS}")
