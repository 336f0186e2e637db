"""Every package's settings, composed into the workflow's one schema."""

import os
import re
from collections.abc import Mapping
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from darkmap.errors import InputError
from darkmap.io.settings import CATALOG_FILES, CATALOG_NAMES, SimulationDownload, SimulationFiles, UserPath
from darkmap.io.surveys import surveys_by_role
from darkmap.lensing.settings import Lensing
from darkmap.local.settings import SPLITS, Extraction, Local, Outer
from darkmap.multifield.settings import Multifield
from darkmap.settings import NAME_PATTERN, Name, Settings, one_of
from darkmap.simulate.settings import GalaxyPhysics, Universe


def _source(value: str) -> str:
    keyword = value.strip().lower()
    return keyword if keyword in ("mock", *CATALOG_FILES) else os.path.expanduser(value)  # noqa: PTH111


Source = Annotated[str, AfterValidator(_source)]


class BuiltInBox(Universe, Extraction):
    """A box of the built-in universe."""


class BoxOnDisk(SimulationFiles, Extraction):
    """A box that the user has."""


class PublicBox(SimulationDownload, Extraction):
    """A box to be downloaded."""


if TYPE_CHECKING:
    Simulation = BuiltInBox | BoxOnDisk | PublicBox
else:
    Simulation = one_of(BuiltInBox, snapshot=BoxOnDisk, groups=BoxOnDisk, download=PublicBox)


# Large and coarse, with only the galaxies that 2MRS sees beyond 40 Mpc/h.
OUTER_BOXES = {
    f"outer_{split}": BuiltInBox(
        seed=seed, box=512, particles=180, steps=8, galaxies=GalaxyPhysics(share=0.08)
    )
    for seed, split in enumerate(SPLITS, 101)
}


class Cluster(Settings):
    """What jobs may ask for. No result depends on these."""

    gpus: int = Field(1, ge=0)
    """The most that one training asks for. With 0, no job asks for one."""
    longest_job: int = Field(1440, ge=1)
    """In minutes. A training that needs longer resumes in a further job."""
    gpu_partition: str | None = Field(None, pattern=r"^[\w.,-]+$")
    """Of every job that asks for a GPU."""
    gres: str | None = Field(None, pattern=r"^\w+(:[A-Za-z][\w.]*)?$")
    """Such as gpu or gpu:a100, where the site wants --gres in place of --gpus."""
    environment: Literal["auto", "cpu", "gpu"] = "auto"
    """The conda environment, under --sdm conda. `auto` is gpu wherever jobs are given one."""


class Config(Settings):
    """A whole run. The defaults are the quickstart."""

    name: Name = "quickstart"
    """Outputs go to results/NAME."""
    seed: int = Field(1, ge=0, lt=2**32)
    """Seed of the subcubes, the mocks, the training and the realizations."""
    catalog: Source = "mock"
    """mock, cf3, cf4, or the path of a galaxy catalogue."""
    magnitudes: Source | None = None
    """kt2017, cf3, or the path of a table that gives missing magnitudes. For cf4 the default is kt2017."""
    redshifts: Source | list[Source] | None = None
    """One or both of: the catalogue's parent, which adds galaxies that have only a redshift (kt2017 or a path), and a
    survey in K for the outer level (2mrs or a path). With a mock catalogue, kt2017 gives a mock parent like it."""
    exclude: Source | None = None
    """The path of a table of objects whose distances the maps must not use."""
    columns: dict[str, str] = Field({})
    """The catalogue's columns that lack a usual name, by quantity."""
    downloads: UserPath = Path("resources")
    """The folder of downloaded files, which runs share."""
    archived: bool = False
    """Set in an archive, where only figures and tables can be made."""
    replace: bool = Field(False, exclude=True)
    """Allow another catalogue or simulation under a name that has results."""
    retrain: bool | None = Field(None, exclude=True)
    """After darkmap has changed, whether to train finished models again where that is due. Unset, the run asks."""
    cluster: Cluster = Cluster()
    simulations: dict[Name, Simulation] = Field(
        {
            "train": BuiltInBox(seed=1, box=125, particles=250),
            "validation": BuiltInBox(seed=2, box=80, particles=160),
            "test": BuiltInBox(seed=3, box=100, particles=200),
        }
    )
    local: Local = Field(default_factory=lambda: Local.model_validate({}))
    multifield: Multifield = Field(default_factory=lambda: Multifield.model_validate({}))
    lensing: Lensing = Field(default_factory=lambda: Lensing.model_validate({}))

    @property
    def folder(self) -> Path:
        """Where the run writes."""
        return Path("results", self.name)

    @property
    def tables(self) -> dict[str, str]:
        """The catalogue and the tables joined to it, by their part in reading it. Each is a keyword or a path."""
        magnitudes = self.magnitudes or ("kt2017" if self.catalog == "cf4" else None)
        named = {
            "source": self.catalog,
            "join": magnitudes,
            "redshifts": self._surveys()[0],
            "exclude": self.exclude,
        }
        return {key: name for key, name in named.items() if name}

    @property
    def k_survey(self) -> str | None:
        """The keyword or the path of the redshift survey in K."""
        return self._surveys()[1]

    @property
    def outer(self) -> Outer | None:
        """The outer level, if this run makes it."""
        wanted = self.local.models["fiducial"].network.posterior and (self.catalog == "mock" or self.k_survey)
        return self.local.outer if wanted else None

    def _surveys(self) -> tuple[str | None, str | None]:
        # An archive has no catalogues to read, and its files may be elsewhere.
        return (None, None) if self.archived else surveys_by_role(self._redshifts())

    def _redshifts(self) -> list[str]:
        return [self.redshifts] if isinstance(self.redshifts, str) else self.redshifts or []

    def path_of(self, table: str) -> str:
        """Return where one of `tables` lies, or will once it is downloaded."""
        return f"{self.downloads}/{CATALOG_FILES[table]}" if table in CATALOG_FILES else table

    @model_validator(mode="after")
    def _files_exist(self) -> Self:
        if self.archived:
            return self
        self.multifield.require_files()
        if self.catalog == "mock" and not set(self._redshifts()) <= {"kt2017", "2mrs"}:
            raise ValueError(
                "redshifts: a mock catalogue takes only kt2017 and 2mrs; set catalog to use a real parent"
            )
        if self.catalog == "mock" and self.exclude:
            raise ValueError("exclude: a mock catalogue has none of your objects; set catalog too")
        if unknown := set(self.columns) - set(CATALOG_NAMES):
            raise ValueError(f"columns: {min(unknown)} is none of {', '.join(CATALOG_NAMES)}")
        keywords = {
            "catalog": ("mock", "cf3", "cf4"),
            "magnitudes": (None, "kt2017", "cf3"),
            "redshifts": ("kt2017", "2mrs"),
            "exclude": (None,),
        }
        for key, names in keywords.items():
            for value in self._redshifts() if key == "redshifts" else [getattr(self, key)]:
                if value not in names and (value in CATALOG_FILES or not Path(value).is_file()):
                    raise ValueError(
                        f"{key}: there is no file {value}; give {' or '.join(filter(None, ('a path', *names)))}"
                    )
        for name, box in self.simulations.items():
            for key in ("snapshot", "groups") if isinstance(box, BoxOnDisk) else ():
                if not getattr(box, key).exists():
                    raise ValueError(f"simulations.{name}.{key}: {getattr(box, key)} does not exist")
        return self

    @field_validator("simulations")
    @classmethod
    def _with_outer_boxes(cls, boxes: dict[str, Simulation]) -> dict[str, Simulation]:
        return boxes | {name: box for name, box in OUTER_BOXES.items() if name not in boxes}

    @model_validator(mode="after")
    def _outer_boxes_are_sound(self) -> Self:
        names = self.local.outer.boxes if self.local.outer else ()
        if absent := set(names) - set(self.simulations):
            raise ValueError(f"local.outer: {min(absent)} is not listed under simulations")
        if len({_origin(self.simulations[name]) for name in names}) < len(names):
            raise ValueError(
                "local.outer: two of its boxes have the same seed or snapshot; give each its own"
            )
        return self

    @model_validator(mode="after")
    def _references_are_sound(self) -> Self:
        for name, box in self.simulations.items():
            if box.match and ((other := self.simulations.get(box.match.reference)) is None or other.match):
                raise ValueError(
                    f"simulations.{name}.match.reference must name a simulation that has no match itself"
                )
        return self

    @model_validator(mode="after")
    def _splits_are_sound(self) -> Self:
        for name, model in self.local.models.items():
            origins: dict[object, str] = {}
            if twice := [box for box in model.splits.more_training if model.splits.boxes.count(box) > 1]:
                raise ValueError(
                    f"local.models.{name}.splits.more_training names {twice[0]}, which is already in use. "
                    "Give it boxes of its own"
                )
            for split, box in zip(chain(SPLITS, repeat("more_training")), model.splits.boxes):
                key = f"local.models.{name}.splits.{split}"
                if (simulation := self.simulations.get(box)) is None:
                    raise ValueError(
                        f"{key} (or local.splits.{split}): {box} is not listed under simulations"
                    )
                if isinstance(simulation, Universe) and simulation.box < model.cube.side:
                    raise ValueError(
                        f"simulations.{box}.box is smaller than the cube.side of the model {name}"
                    )
                if (twin := origins.setdefault(_origin(simulation), box)) != box:
                    raise ValueError(
                        f"simulations.{box} has the seed or snapshot of simulations.{twin}, so training would "
                        "see held-out structure. Change it, or give both splits one name to divide that box"
                    )
        return self


def _origin(box: Simulation) -> object:
    """Return what two boxes share if they hold the same structures."""
    if isinstance(box, PublicBox):
        return box.download.split("-")[0]  # every resolution and the dark twin have the same phases
    if isinstance(box, BuiltInBox):
        return box.seed
    path = box.snapshot.resolve()
    member = min(path.glob("[!.]*.h*5"), default=path) if path.is_dir() else path
    return member.parent, re.sub(r"(\.\d+)?\.\w+$", "", member.name)


def load_config(settings: Mapping[str, Any]) -> Config:
    """Validate settings, or raise an error that names each bad key."""
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        # A fault that models inherit is reported once, where it was first met.
        faults: dict[object, str] = {}
        for fault in error.errors():
            place = [str(part) for part in fault["loc"] if not str(part).startswith("<")]
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = "unknown key" + "; keys are in lower case" * (place[-1] != place[-1].lower())
            elif fault.get("ctx", {}).get("pattern") == f"^{NAME_PATTERN}$":
                cause = f"use only letters without accents, digits and _.+- (it is {fault['input']!r})"
            elif not isinstance(fault["input"], Mapping):
                cause += f" (it is {fault['input']!r})"
            faults.setdefault((*place[-2:], cause), f"{'.'.join(place)}: {cause}".removeprefix(": "))
        listed = "".join(f"\n  {fault}" for fault in faults.values())
        raise InputError(f"Bad settings; config/README.md lists the keys.{listed}") from None
