"""Downloads as jobs. Their output is a receipt, since Snakemake deletes the outputs of a job that fails."""

from pathlib import Path

from darkmap.io.download.catalogs import download_catalog
from darkmap.io.download.eagle import download_eagle
from darkmap.io.download.tng import download_tng
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.settings import CATALOG_FILES, SimulationDownload
from darkmap.io.store import write_document


def download(*, name: str, receipt: Path, provenance: Provenance) -> None:
    """Fetch a catalogue or a simulation into the folder of its receipt. Files already there are kept."""
    folder = receipt.parents[1]
    if name in CATALOG_FILES:
        paths: tuple[Path, ...] = (folder / CATALOG_FILES[name],)
        download_catalog(name, paths[0])
    else:
        paths = SimulationDownload(download=name).paths(folder)
        (download_tng if name.startswith("TNG") else download_eagle)(name, *paths)
    write_document(receipt, {"checksums": {path.name: checksum(path) for path in paths}}, provenance)
