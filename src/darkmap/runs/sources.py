"""The catalogue and the simulations that a run's results are of."""

import os
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from darkmap.config import Config
from darkmap.errors import InputError
from darkmap.io.settings import CATALOG_FILES
from darkmap.settings import Settings

TABLES = {"source": "catalog", "join": "magnitudes", "redshifts": "redshifts"}
PATHS = ("snapshot", "groups", "snapshots", "maps", "files")
# The settings that make a box, a suite or a set of maps another one. The others say how it is run or read.
IDENTIFYING = (*PATHS, "download", "flavour", "seed", "box", "particles")
RESULTS = {
    "local": ("local/catalog.ecsv", "local/models/*", "local/training/*"),
    "multifield": ("multifield/models/*", "multifield/trials/*"),
    "lensing": ("lensing/repeats/*",),
}
WRITTEN = ("local", "multifield", "lensing", "simulations", "logs", "benchmarks")  # the folders of a run


def sources(config: Config) -> dict[str, Any]:
    """Return what identifies each source, under its keys in the settings joined by slashes."""
    found: dict[str, Any] = {key: config.tables.get(role) for role, key in TABLES.items()}
    found["redshifts"] = config.redshifts
    found |= {place: source.plain(*IDENTIFYING) for place, source in _simulated(config)}
    found |= {
        f"local/models/{name}/splits/train": model.splits.train for name, model in config.local.models.items()
    }
    return found | {
        f"multifield/models/{name}/{key}": suites
        for name, model in config.multifield.models.items()
        for key, suites in model.plain("suite", "also_train").items()
    }


def respelt(before: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield settings that restore the earlier spelling of each path, since another would rerun everything."""
    for place in before.keys() & now.keys():
        if before[place] != now[place] and _resolved(before[place]) == _resolved(now[place]):
            setting = before[place]
            for key in reversed(place.split("/")):
                setting = {key: setting}
            yield setting


def require_same_sources(folder: Path, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Refuse another catalogue or simulation for an analysis that has results."""
    for place in (place for place in now if place in before and before[place] != now[place]):
        patterns = RESULTS.get(place.split("/")[0], RESULTS["local"])
        if any(any(folder.glob(pattern)) for pattern in patterns):
            raise InputError(
                f"{folder} was made with {place.replace('/', '.')} = {before[place]}, and the settings now give "
                f"{now[place]}. To go on with that run, give only --config name={folder.name}. For a new one, choose "
                "another name. To discard its models and maps, add replace=true after --config."
            )


def require_outside(config: Config) -> None:
    """Refuse an input among the run's own outputs, which Snakemake deletes before it writes them again."""
    given = {key: config.tables.get(role) for role, key in TABLES.items()} | {
        "downloads": str(config.downloads),
        "redshifts/k_survey": config.k_survey,
        "exclude": config.exclude,
        "lensing/survey/n_of_z": config.lensing.survey and str(config.lensing.survey.n_of_z),
    }
    for place, source in _simulated(config):
        given |= {f"{place}/{key}": path for key, path in source.plain(*PATHS, "labels", "mask").items()}
    outputs = [(config.folder / name).resolve() for name in WRITTEN]
    for place, path in given.items():
        if isinstance(path, str) and any(
            Path(path).expanduser().resolve().is_relative_to(folder) for folder in outputs
        ):
            raise InputError(
                f"{place.replace('/', '.')}: {path} lies among the outputs of {config.folder}, which would overwrite "
                "it. Copy it elsewhere, or give the run another name."
            )


def catalogue_settings(folder: Path) -> dict[str, Any]:
    """Return the settings of a run's catalogue from its provenance, for a run of format 1, which kept no others."""
    if not (path := folder / "local/catalog.ecsv").is_file():
        return {}
    with path.open(encoding="utf-8") as lines:
        header = [line[2:] for line in takewhile(lambda line: line.startswith("#"), lines)]
    made = dict(yaml.safe_load("".join(header[1:]))["meta"])["provenance"]["settings"]
    downloaded = {f"/{file}": name for name, file in CATALOG_FILES.items() if "label" in made}

    def named(table: str | None) -> str | None:
        return next((name for end, name in downloaded.items() if table and table.endswith(end)), table)

    if "source" not in made:
        return {"catalog": "mock"}
    return {key: named(made.get(role)) for role, key in TABLES.items()} | {"columns": made["columns"]}


def _simulated(config: Config) -> Iterator[tuple[str, Settings]]:
    yield from ((f"simulations/{name}", box) for name, box in config.simulations.items())
    yield from ((f"multifield/suites/{name}", suite) for name, suite in config.multifield.suites.items())
    yield "lensing/maps", config.lensing.maps


def _resolved(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _resolved(one) for key, one in value.items()}
    if isinstance(value, list):
        return sorted(map(_resolved, value))
    return os.path.realpath(value) if isinstance(value, str) else value
