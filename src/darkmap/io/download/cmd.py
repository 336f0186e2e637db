"""Files of the CAMELS Multifield Dataset."""

import os
from pathlib import Path

from darkmap.io.camels import open_maps
from darkmap.io.download.transfer import fetch
from darkmap.io.labels import read_labels
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import write_document


def download_cmd(*, folder: str, file: str, receipt: Path, provenance: Provenance) -> None:
    """Fetch one file of maps or labels from one of the dataset's folders, and put it beside its receipt."""
    root = os.environ.get("DARKMAP_CAMELS_URL", "https://users.flatironinstitute.org/~camels")
    path = receipt.with_name(file)
    verify = open_maps if path.suffix == ".npy" else lambda draft: read_labels(draft, "LH")
    fetch(f"{root}/CMD/2D_maps/data/{folder}/{file}", path, verify)
    write_document(receipt, {"checksums": {file: checksum(path)}}, provenance)
