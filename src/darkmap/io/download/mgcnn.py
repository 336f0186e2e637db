"""The reduced cubes that Peel et al. (2019) published with their code, under the CeCILL 2.1 licence."""

import os
from pathlib import Path

from darkmap.io.convergence import open_cubes
from darkmap.io.download.transfer import fetch
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.settings import CUBE_FILES
from darkmap.io.store import write_document

COMMIT = "0ca7f30"


def download_cubes(*, receipt: Path, provenance: Provenance) -> None:
    """Fetch the cubes of the noise level that names the receipt's folder."""
    root = os.environ.get("DARKMAP_MGCNN_URL", "https://raw.githubusercontent.com/austinpeel/mgcnn")
    paths = [receipt.with_name(name) for name in CUBE_FILES.values()]
    for path in paths:
        fetch(f"{root}/{COMMIT}/data/{receipt.parent.name}/{path.name}", path, open_cubes)
    write_document(receipt, {"checksums": {path.name: checksum(path) for path in paths}}, provenance)
