"""The settings as a user states them, in files and after --config."""

import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from darkmap.config import OUTER_BOXES, Config
from darkmap.errors import InputError
from darkmap.settings import merge

# The lists whose entries the user names.
LISTS = (
    ("simulations",),
    ("local", "models"),
    ("multifield", "suites"),
    ("multifield", "models"),
    ("lensing", "classifiers"),
)


class _Loader(yaml.SafeLoader):
    """Leaves 007, 1.10 and 2027-01-05 as text. Where a number is wanted, the schema converts it."""

    def spelt(self, node: yaml.ScalarNode) -> Any:
        value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        return value if isinstance(value, int | float) and str(value) == node.value else node.value


for _kind in ("int", "float", "timestamp"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.spelt)


def read_settings(path: Path) -> dict[str, Any]:
    """Read a config file."""
    try:
        found = (
            json.loads(path.read_bytes()) if path.suffix == ".json" else yaml.load(path.read_bytes(), _Loader)
        )
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {path} ({error}). Check the path, and its YAML.") from error
    if not isinstance(found, dict):
        raise InputError(f"{path} holds no settings. Write them as lines of KEY: VALUE.")
    return found


def parse_settings(arguments: Sequence[str]) -> dict[str, Any]:
    """Read words of the form KEY=VALUE. A value is text, unless it is empty, null, or YAML in braces or brackets."""
    layers = []
    for key, _, text in (argument.partition("=") for argument in arguments):
        try:
            plain = text not in ("", "null") and not text.startswith(("{", "[", "'", '"'))
            layers.append({key: text if plain else yaml.load(text, _Loader)})
        except (ValueError, yaml.YAMLError) as error:
            raise InputError(
                f"--config {key} is not valid YAML ({error}). Mend it, or put it in quotes."
            ) from error
    return merge(*layers)


def added_names(before: Mapping[str, Any], changes: Mapping[str, Any], config: Config) -> Iterator[str]:
    """Yield a remark on each simulation, suite or model that `changes` add, and refuse what looks misspelt."""
    for place in LISTS:
        known, key = list(map(str, _entries(before, place))), ".".join(place)
        for name, own in _entries(changes, place).items():
            if not known or (name := str(name)) in known:
                continue
            lowered = {one.lower(): one for one in known}
            near = [lowered[one] for one in get_close_matches(name.lower(), lowered, 1, 0.75)]
            meant = own and (
                name in used_sources(config)[key]
                if key in used_sources(config)
                else {"recipe", "like"} & set(own)
            )
            if own is None or (near and not meant):
                how = (
                    "name it in a model"
                    if key in used_sources(config)
                    else "give it a recipe, or a model that it is like"
                )
                raise InputError(
                    f"{key} has no {name}. "
                    + (
                        f"Did you mean {near[0]}? To add {name}, {how}."
                        if near and own is not None
                        else f"It has {', '.join(known)}."
                    )
                )
            yield f"Adding {name} to {key}."


def used_sources(config: Config) -> dict[str, set[str]]:
    """Return the simulations and the suites that some model or figure uses."""
    boxes = {box for model in config.local.models.values() for box in model.splits.boxes}
    boxes |= {*OUTER_BOXES, *(config.local.outer.boxes if config.local.outer else ())}
    boxes |= {match.reference for box in boxes if (match := config.simulations[box].match)}
    return {"simulations": boxes, "multifield.suites": set(config.multifield.used_fields())}


def _entries(settings: Mapping[str, Any], place: Sequence[str]) -> Mapping[Any, Any]:
    found: Mapping[Any, Any] = reduce(lambda tree, key: tree.get(key) or {}, place, settings)
    return found
