"""Settings of the multifield analysis."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

from pydantic import Field, PositiveInt, model_validator

from darkmap.io.settings import UserPath, cmd_labels, cmd_maps
from darkmap.learn.settings import Training
from darkmap.multifield.recipes import MODELS, RECIPES, SUITES
from darkmap.settings import Name, Settings, expand_models, merge, one_of
from darkmap.simulate.settings import Hypercube

FieldName = Literal["Mgas", "Vgas", "T", "P", "Mcdm", "Vcdm", "ne", "B", "Mstar", "HI", "Z", "MgFe", "Mtot"]
FIELDS: tuple[str, ...] = get_args(FieldName)
COSMOLOGICAL = ("Omega_m", "sigma_8")  # the parameters that mean the same in every suite
MAPS_PER_SIMULATION = 15
CMD_BOX = 25.0  # Mpc/h


class Layout(Settings):
    """What every suite states about its maps."""

    label: str | None = None
    set: Name = "LH"
    validation: int = Field(50, ge=0)
    """Simulations held out. Those that are left train."""
    test: int = Field(50, ge=0)
    parameters: tuple[Name, ...] | None = Field(None, min_length=1)
    """The columns of the labels to infer; by default all."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields that the suite may have."""
        return FIELDS

    @property
    def nbody(self) -> bool:
        """Whether the suite is known to have gravity only."""
        return False

    @property
    def inferred(self) -> tuple[str, ...] | None:
        """The parameters. The labels of N-body runs may have further columns, which mean nothing."""
        return self.parameters or (COSMOLOGICAL if self.nbody else None)


class Projected(Layout):
    """A suite whose maps darkmap makes."""

    pixels: int = Field(256, ge=8, le=4096)
    jobs: int = Field(1, ge=1, le=10_000)
    """Among which the simulations are shared."""


class BuiltInSuite(Projected, Hypercube):
    """Small N-body runs with a stand-in for hydrodynamics."""

    set: Literal["LH", "CV"] = "LH"
    pixels: int = Field(64, ge=8, le=4096)

    @property
    def fields(self) -> tuple[str, ...]:
        return (*("Mgas", "Vgas", "T", "P", "Mstar") * (not self.nbody), "Mcdm", "Vcdm", "Mtot")

    @property
    def nbody(self) -> bool:
        return self.flavour == "none"


class SnapshotSuite(Projected):
    """Snapshots on disk, in a layout of CAMELS."""

    snapshots: UserPath
    labels: UserPath

    @property
    def nbody(self) -> bool:
        return any(part.endswith("_DM") for part in self.snapshots.parts[-3:])


class MapSuite(Layout):
    """Maps on disk, named as in the CAMELS Multifield Dataset."""

    maps: UserPath
    name: Name
    """The suite's name in the files, such as IllustrisTNG."""
    labels: UserPath | None = None
    box: float = Field(CMD_BOX, gt=0)
    periodic: bool = True

    @property
    def labels_file(self) -> Path:
        """The stated file, or the dataset's under its new or old name."""
        new, old = self.maps / cmd_labels(self.name, self.set), self.maps / f"params_{self.name}.txt"
        return self.labels or (old if old.is_file() and not new.is_file() else new)

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(name for name in FIELDS if (self.maps / cmd_maps(name, self.name, self.set)).is_file())

    @property
    def nbody(self) -> bool:
        return self.name.startswith("Nbody")


class PublicSuite(Layout):
    """Maps of the CAMELS Multifield Dataset, fetched on first use."""

    download: str = Field(pattern=r"^(Nbody_)?(IllustrisTNG|SIMBA|Astrid)$")

    @property
    def fields(self) -> tuple[str, ...]:
        if self.nbody:
            return ("Mtot",)
        return tuple(name for name in FIELDS if name != "B" or self.download == "IllustrisTNG")

    @property
    def nbody(self) -> bool:
        return self.download.startswith("Nbody")

    @property
    def folder(self) -> str:
        """The dataset's folder for the suite."""
        return "Nbody" if self.nbody else self.download


if TYPE_CHECKING:
    Suite = BuiltInSuite | SnapshotSuite | MapSuite | PublicSuite
else:
    Suite = one_of(BuiltInSuite, snapshots=SnapshotSuite, maps=MapSuite, download=PublicSuite)


class Source(Layout):
    """Where a job finds a suite's maps, whatever made them."""

    label: str
    folder: Path
    name: str
    labels: Path
    box: float = CMD_BOX
    periodic: bool = True


class Network(Settings):
    """The architecture."""

    architecture: Literal["pooled", "statistics", "paper"] = "pooled"
    """`statistics` has no convolutions, and sees only the fixed summaries."""
    width: int = Field(16, ge=1, le=256)
    """Channels of the first convolution, or the paper's H."""
    dropout: float = Field(0.0, ge=0, lt=1)


class Method(Settings):
    """All that a trained model needs to know of itself."""

    fields: tuple[FieldName, ...] = Field(min_length=1)
    relative: bool = False
    """Whether each map is divided by its own mean."""
    network: Network = Network()
    training: Training
    summaries: bool = True
    """Whether fixed summaries join the learned ones, and regressions on them are stacked with the network."""
    shifts: bool = True
    """Whether periodic maps are also shifted at random in training."""
    averaged: bool = True
    """Whether predictions are averaged over the eight symmetries."""
    calibrated: bool = True
    """Whether the model gives a joint posterior, which is fitted to its errors on the validation maps."""
    false_alarms: float = Field(0.02, ge=0, le=0.5)
    """The share of the suite's own maps that are flagged as unlike it. With 0 there is no test."""

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.training.batch_size < 2:
            raise ValueError(
                "training.batch_size must be at least 2, since the loss compares the maps of a batch"
            )
        if len(set(self.fields)) < len(self.fields):
            raise ValueError("fields names one twice")
        return self


class Search(Settings):
    """Optuna's search of the learning rate, weight decay, dropout and width."""

    trials: int = Field(0, ge=0, le=10_000)
    random_trials: int = Field(20, ge=1)
    parallel: int = Field(10, ge=1)
    """Each trial learns from all that are at least this many places before it."""
    widths: tuple[PositiveInt, PositiveInt] = (6, 12)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.widths[0] > self.widths[1]:
            raise ValueError("widths must give the least first")
        return self


class Model(Method):
    """A method, with the suites that train and test it."""

    recipe: Literal["calibrated", "paper"] = "calibrated"
    like: Name | None = None
    suite: Name
    also_train: tuple[Name, ...] = ()
    also_test: tuple[Name, ...] = ()
    search: Search = Search()

    @model_validator(mode="after")
    def _has_its_inputs(self) -> Self:
        if self.network.architecture == "statistics" and not self.summaries:
            raise ValueError(
                "the statistics architecture sees only the summaries, so it needs summaries: true"
            )
        return self

    @property
    def trained_on(self) -> tuple[str, ...]:
        """The suites that train the model."""
        return tuple(dict.fromkeys((self.suite, *self.also_train)))

    @property
    def tested_on(self) -> tuple[str, ...]:
        """Those suites, and then the ones that are left out of the training."""
        return tuple(dict.fromkeys((*self.trained_on, *self.also_test)))

    def method(self) -> dict[str, Any]:
        """Return the settings that the trained network depends on."""
        return self.plain(*Method.model_fields)


class Multifield(Settings):
    """The suites, and the models to train on them."""

    suites: dict[Name, Suite] = Field(min_length=1)
    models: dict[Name, Model] = Field(min_length=1)
    twins: tuple[Name, ...] | None = None
    """The suites of figure 5; by default those of the set CV, or else the first model's."""

    @model_validator(mode="before")
    @classmethod
    def _expand_models(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(models := data.get("models", MODELS), Mapping):
            return data
        # The archives of 0.1.0 name a recipe that the default now contains.
        former = {"recipe": "calibrated", "network": {"architecture": "statistics"}}
        models = {
            name: merge(model, former)
            if isinstance(model, Mapping) and model.get("recipe") == "statistics"
            else model
            for name, model in models.items()
        }
        shared = {}
        if isinstance(suites := data.get("suites", SUITES), Mapping):
            data = {**data, "suites": {name: suite for name, suite in suites.items() if suite is not None}}
            shared = {"suite": next(iter(data["suites"]), None)}
        return {**data, "models": expand_models(models, RECIPES, shared, "calibrated")}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, model in self.models.items():
            for used in model.tested_on:
                if (suite := self.suites.get(used)) is None:
                    raise ValueError(f"models.{name} uses {used}, which is not listed under suites")
                if not suite.test or (used in model.trained_on and not suite.validation):
                    raise ValueError(f"models.{name} uses suites.{used}, whose test or validation is 0")
        if unknown := set(self.twins or ()) - set(self.suites):
            raise ValueError(f"twins names {', '.join(sorted(unknown))}, which is not listed under suites")
        for name, suite in self.suites.items():
            if isinstance(suite, BuiltInSuite) and suite.set == "LH":
                trains = any(name in model.trained_on for model in self.models.values())
                if suite.simulations < max(suite.validation + suite.test + 2 * trains, suite.jobs):
                    raise ValueError(
                        f"suites.{name}.simulations is too few for its validation, test and jobs"
                    )
        return self

    def require_files(self) -> None:
        """Raise a ValueError for a missing file, or a field that a suite lacks."""
        for name, fields in self.used_fields().items():
            suite, key = self.suites[name], f"multifield.suites.{name}"
            paths = [suite.snapshots, suite.labels] if isinstance(suite, SnapshotSuite) else []
            for path in [suite.maps, suite.labels_file] if isinstance(suite, MapSuite) else paths:
                if not path.exists():
                    raise ValueError(f"{key}: {path} does not exist")
            for field in (field for field in fields if field not in suite.fields):
                file = f" ({cmd_maps(field, suite.name, suite.set)})" if isinstance(suite, MapSuite) else ""
                raise ValueError(
                    f"{key} has no field {field}{file}; it has {', '.join(suite.fields) or 'none'}. "
                    "Remove that field from the models that use this suite"
                )

    @property
    def featured(self) -> Model:
        """The first model, which figures 1, 4 and 7 show."""
        return next(iter(self.models.values()))

    @property
    def twin_suites(self) -> tuple[str, ...]:
        """The suites of figure 5."""
        fiducial = tuple(name for name, suite in self.suites.items() if suite.set == "CV")
        return self.twins or fiducial or self.featured.tested_on

    def used_fields(self) -> dict[str, list[str]]:
        """Return the fields that models or figures take from each suite."""
        used = {name: {self.featured.fields[0]} for name in self.twin_suites}
        for model in self.models.values():
            for name in model.tested_on:
                used.setdefault(name, set()).update(model.fields)
        return {name: sorted(fields, key=FIELDS.index) for name, fields in used.items()}
