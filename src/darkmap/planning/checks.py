"""The tests of `darkmap check`. Each returns what it found, or raises an InputError."""

import os
import shutil
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from darkmap.config import BoxOnDisk, Config, PublicBox
from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog, read_k_survey
from darkmap.io.download.transfer import secret
from darkmap.io.labels import read_labels
from darkmap.io.settings import CATALOG_FILES
from darkmap.io.snapshot import open_snapshot
from darkmap.io.subhaloes import count_subhaloes
from darkmap.lensing import patterns
from darkmap.lensing.settings import Lensing, MapFiles
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import OuterSurvey
from darkmap.local.survey.cuts import usable_galaxies
from darkmap.local.survey.real_sky import require_real_sky
from darkmap.local.survey.selection_fit import require_enough
from darkmap.memory import require_memory
from darkmap.multifield.settings import MapSuite, SnapshotSuite
from darkmap.planning.needs import Need, describe, needs
from darkmap.runs.caches import FALLBACK, writable

Check = tuple[str, Callable[[], str]]


def checks(config: Config, analysis: str, *, cluster: bool) -> Iterator[Check]:
    """Yield the subject and the test of each check. Nothing is downloaded or written."""
    yield "settings", lambda: f"the target {analysis} writes to results/{config.name}"
    if analysis == "local":
        yield "catalogue", partial(_catalog, config)
        for name, box in config.simulations.items():
            if isinstance(box, BoxOnDisk):
                yield name, partial(_box, box)
            elif isinstance(box, PublicBox):
                yield name, partial(_credentials, config.downloads, box.download)
    elif analysis == "multifield":
        for name, suite in config.multifield.suites.items():
            if isinstance(suite, MapSuite | SnapshotSuite):
                yield name, partial(_labels, suite)
    elif isinstance(config.lensing.maps, MapFiles):
        yield "maps", partial(_maps, config.lensing.maps)
    if analysis == "lensing" and config.lensing.survey:
        yield "survey", partial(_survey, config.lensing)
    yield "caches", _caches
    yield "GPU", partial(_gpu, cluster)

    @cache  # it opens every header of the boxes on disk
    def found() -> list[Need]:
        return needs(
            config, analysis, config.cluster.gpus if cluster else int(bool(shutil.which("nvidia-smi")))
        )

    yield "cost", lambda: f"rough, for a run from the start\n      {describe(found())}"
    yield "disk", lambda: _disk(config, found())
    yield "memory", lambda: _memory(max(found(), key=lambda need: need.memory), cluster)


def _catalog(config: Config) -> str:
    if config.catalog == "mock":
        return "a mock"
    tables, model = config.tables, config.local.models["fiducial"]
    if absent := [
        name
        for name in (*tables.values(), config.k_survey or "")
        if name in CATALOG_FILES and not _fetched(config.downloads, name)
    ]:
        return f"unread, since {' and '.join(absent)} will first be downloaded"
    paths = {key: Path(config.path_of(name)) for key, name in tables.items()}
    table = read_catalog(
        paths["source"],
        join=paths.get("join"),
        redshifts=paths.get("redshifts"),
        mapped=config.columns,
        named=True,
        h=model.h,
    )
    require_real_sky(table)
    kept = usable_galaxies(table, model.h, model.targets, model.cube.side).selected(
        model.targets, model.cube.side
    )
    require_enough(kept, table.meta["name"])
    if config.outer and config.k_survey:
        survey = read_k_survey(Path(config.path_of(config.k_survey)))
        OuterSurvey.fitted(RedshiftSample.from_tables(table, survey), config.k_survey)
    return f"{len(kept):,} of {len(table):,} galaxies pass the cuts"


def _box(box: BoxOnDisk) -> str:
    snapshot = open_snapshot(box.snapshot, length_unit=box.length_unit)
    subhaloes = count_subhaloes(box.groups, snapshot, box.length_unit)
    return f"{snapshot.frame.box:g} Mpc/h, {sum(snapshot.counts):,} particles, {subhaloes:,} subhaloes"


def _fetched(downloads: Path, name: str) -> bool:
    return (downloads / name / "receipt.json").exists()


def _credentials(downloads: Path, name: str) -> str:
    if _fetched(downloads, name):
        return f"{name} has been downloaded"
    for variable in ("TNG_API_KEY",) if name.startswith("TNG") else ("EAGLE_USER", "EAGLE_PASSWORD"):
        secret(variable, f"what your account needs to download {name}")
    return f"{name} will be downloaded; its credentials are set, but were not tried"


def _labels(suite: MapSuite | SnapshotSuite) -> str:
    labels = read_labels(
        suite.labels_file if isinstance(suite, MapSuite) else suite.labels, suite.set, suite.inferred
    )
    return f"labels of {len(labels):,} simulations; fields {', '.join(suite.fields)}"


def _maps(maps: MapFiles) -> str:
    if not (found := patterns.matches(maps.files, maps.models)):
        raise InputError(f"No file matches {maps.files}. Check the setting lensing.maps.files.")
    return f"{len(found):,} files"


def _survey(lensing: Lensing) -> str:
    from darkmap.lensing.survey import read_n_of_z, survey_bins

    assert lensing.survey
    if planes := getattr(lensing.maps, "redshifts", None):
        survey_bins(lensing.survey, planes)
    return f"{len(read_n_of_z(lensing.survey.n_of_z)[1])} redshift bins"


def _caches() -> str:
    if os.environ.get("XDG_CACHE_HOME") != str(FALLBACK.absolute()):
        return "in the usual place"
    if not writable(FALLBACK):
        raise InputError(
            "Neither your home nor this folder can be written. Run elsewhere, or set XDG_CACHE_HOME."
        )
    return f"your home cannot be written, so darkmap run uses {FALLBACK}; for plain snakemake, set XDG_CACHE_HOME"


def _gpu(cluster: bool) -> str:
    from darkmap.learn.devices import gpus

    if found := gpus():
        return ", ".join(found)
    if cluster:
        return "none here; under Slurm each job tests its own"
    if shutil.which("nvidia-smi"):
        raise InputError("There is an NVIDIA driver, but Keras finds no GPU. Install darkmap[gpu].")
    return "none, so networks run on the CPU"


def _disk(config: Config, found: list[Need]) -> str:
    """Count what each file system must still take."""
    wanted: dict[int, tuple[Path, float]] = {}
    for folder, downloaded in ((config.folder, False), (config.downloads, True)):
        if size := 1e6 * sum(need.disk for need in found if need.downloaded == downloaded):
            size -= sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            base = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
            if not writable(base):
                raise InputError(
                    f"{base} is not a folder that you can write in. Run elsewhere, or set downloads."
                )
            wanted[base.stat().st_dev] = base, wanted.get(base.stat().st_dev, (base, 0))[1] + max(size, 0)
    remarks = []
    for base, size in wanted.values():
        free = shutil.disk_usage(base).free
        remarks.append(f"{base} must take {size / 1e9:,.1f} GB more, and has {free / 1e9:,.1f} GB free")
        if size > free:
            raise InputError(f"{remarks[-1]}. Make room, run elsewhere, or set downloads.")
    return "; ".join(remarks) or "little is needed"


def _memory(largest: Need, cluster: bool) -> str:
    if not cluster:
        require_memory(
            1e6 * largest.memory, f"The stage '{largest.stage}'", "Lower its settings, or use a cluster."
        )
    return f"the largest job asks for {largest.memory / 1e3:,.1f} GB"
