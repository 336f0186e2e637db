"""A run: its settings, which its folder remembers, and the protection of its trained models."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from darkmap.config import Config, load_config
from darkmap.errors import InputError
from darkmap.io.atomic import atomic
from darkmap.io.provenance import NEWEST_FORMAT, checksum, require_known_format
from darkmap.runs.sources import catalogue_settings, require_outside, require_same_sources, respelt, sources
from darkmap.runs.stated import added_names, parse_settings, read_settings, used_sources
from darkmap.settings import merge

PACKAGE = Path(__file__).parents[1]
RECORD = "run.json"
ANSWERS = ("replace", "retrain")  # settings that hold for one call


class Run:
    """The settings of one call of the workflow in `root`.

    Config files describe a whole run. Without one, --config changes what the run's folder remembers, or else
    the quickstart.
    """

    def __init__(self, root: Path, configfiles: Sequence[Path], arguments: Sequence[str]) -> None:
        self.root, changes = root, parse_settings(arguments)
        quickstart = read_settings(root / "config/config.yaml")
        files = merge(*map(read_settings, configfiles))
        name = merge(files if configfiles else quickstart, changes).get(
            "name", Config.model_fields["name"].default
        )
        self.record = _remembered(folder := Path("results", str(name)))
        self.from_quickstart = not configfiles and self.record["from_quickstart"]
        base = quickstart if self.from_quickstart else {}
        stated = files if configfiles else self.record["stated"]
        self.stated = merge(stated, changes)
        self.config = load_config(merge(base, self.stated))
        if spellings := list(respelt(self.record["sources"], sources(self.config))):
            self.stated = merge(self.stated, *spellings)
            self.config = load_config(merge(base, self.stated))
        if not self.config.archived:
            require_outside(self.config)
            require_same_sources(
                folder, {} if self.config.replace else self.record["sources"], sources(self.config)
            )

        self.remarks = list(added_names(merge(base, stated), changes, self.config))
        """What the user should know before the jobs start."""
        if unused := set(self.config.simulations) - used_sources(self.config)["simulations"]:
            self.remarks.append(f"No model uses the simulation {', '.join(sorted(unused))}.")
        if self.record["stated"] and not configfiles:
            self.remarks.append(f"Using the settings that {folder} remembers.")
        if self.keeps_models:
            self.remarks.append(f"Keeping the finished models of {folder}. --config retrain=true ends that.")

    @cached_property
    def release(self) -> str:
        """A checksum of all of darkmap, which any upgrade or edit changes."""
        return checksum(*sorted(PACKAGE.rglob("*.py")), self.root / "rules", self.root / "config/config.yaml")

    @cached_property
    def keeps_models(self) -> bool:
        """Whether retrain=false was given, now or under the same settings and release."""
        if self.config.retrain is None:
            return "kept_under" in self.record and self.record["kept_under"] == self._circumstances()
        return not self.config.retrain

    def unless_kept(self, folder: str, depth: int = 1) -> str:
        """Return the start of a pattern of paths below `folder`, which keeps rules from making the kept ones."""
        kept = Path(folder).glob("/".join(["[!.]*"] * depth)) if self.keeps_models else ()
        return "".join(f"(?!{re.escape(str(path.relative_to(folder)))}$)" for path in kept)

    def start(self, trainings: Mapping[str, Sequence[str]]) -> None:
        """Remember the settings. `trainings` gives, for each that is due, the folders that it would replace."""
        trained_by = self.record["trained_by"]
        at_risk = {
            next(filter(Path.exists, map(Path, folders)), None)
            for output, folders in trainings.items()
            if trained_by.get(output) != self.release
        } - {None}
        if at_risk and not self.config.retrain:
            raise InputError(
                f"darkmap has changed since it trained {', '.join(sorted(map(str, at_risk)))}, and this run would "
                "train anew. Nothing was deleted. After --config, add retrain=false to keep the finished models and "
                "remake the rest, or retrain=true to discard them."
                + (
                    " Give the run's other settings too, since it predates their record."
                    if "release" not in self.record
                    else ""
                )
            )
        stated = {key: value for key, value in self.stated.items() if key not in ANSWERS}
        record = {
            "format_version": NEWEST_FORMAT,
            "release": self.release,
            "from_quickstart": self.from_quickstart,
        }
        record |= {"stated": stated, "sources": sources(self.config)}
        record |= {"trained_by": trained_by | dict.fromkeys(trainings, self.release)}
        record |= {"kept_under": self._circumstances()} if self.keeps_models else {}
        if not self.config.archived:
            with atomic(self.config.folder / RECORD) as draft:
                draft.write_text(json.dumps(record, indent=2) + "\n")

    def _circumstances(self) -> str:
        return hashlib.sha256(
            (self.config.model_dump_json(exclude={"cluster"}) + self.release).encode()
        ).hexdigest()


def _remembered(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    try:
        if not path.is_file():
            stated = catalogue_settings(folder)
            return {"from_quickstart": True, "stated": stated, "sources": stated, "trained_by": {}}
        record: dict[str, Any] = json.loads(path.read_bytes())
        require_known_format(path, record["format_version"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The record of the settings of {folder} is damaged ({error}). Restore it, or choose another name."
        ) from error
    return record
