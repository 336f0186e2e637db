"""Every package's settings, composed into the workflow's one schema."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, ValidationError, model_validator

from darkmap.errors import InputError
from darkmap.io.settings import SimulationFiles
from darkmap.local.settings import SPLITS, Local
from darkmap.settings import Name, Settings
from darkmap.simulate.settings import Universe

FILES, BUILT_IN = "<files>", "<built in>"


def _kind(simulation: Any) -> str:
    given = simulation if isinstance(simulation, Mapping) else getattr(simulation, "__dict__", {})
    return FILES if {"snapshot", "groups"} & set(given) else BUILT_IN


Simulation = Annotated[
    Annotated[SimulationFiles, Tag(FILES)] | Annotated[Universe, Tag(BUILT_IN)], Discriminator(_kind)
]


class Config(Settings):
    """A whole run. The defaults are the quickstart."""

    name: Name = "quickstart"
    """Outputs go to results/NAME."""
    seed: int = Field(1, ge=0, lt=2**32)
    """Seed of the subcubes, the mocks, the training and the realizations."""
    catalog: str = "mock"
    """mock, or the path of a galaxy catalogue."""
    simulations: dict[Name, Simulation] = Field(
        {
            "train": Universe(seed=1, box=125, particles=250),
            "validation": Universe(seed=2, box=80, particles=160),
            "test": Universe(seed=3, box=100, particles=200),
        }
    )
    local: Local = Field(default_factory=lambda: Local.model_validate({}))

    @model_validator(mode="after")
    def _catalog_exists(self) -> Self:
        if self.catalog != "mock" and not Path(self.catalog).is_file():
            raise ValueError(f"catalog: there is no file {self.catalog}; give a path, or mock")
        return self

    @model_validator(mode="after")
    def _splits_are_sound(self) -> Self:
        for name, model in self.local.models.items():
            origins: dict[object, str] = {}
            for split in SPLITS:
                key, box = f"local.models.{name}.splits.{split}", getattr(model.splits, split)
                if (simulation := self.simulations.get(box)) is None:
                    raise ValueError(
                        f"{key} (or local.splits.{split}): {box} is not listed under simulations"
                    )
                if isinstance(simulation, Universe) and simulation.box < model.cube.side:
                    raise ValueError(
                        f"simulations.{box}.box is smaller than the cube.side of the model {name}"
                    )
                origin = (
                    simulation.seed if isinstance(simulation, Universe) else simulation.snapshot.resolve()
                )
                if (twin := origins.setdefault(origin, box)) != box:
                    raise ValueError(
                        f"simulations.{box} has the seed or snapshot of simulations.{twin}, so training would "
                        "see held-out structure. Change it, or give both splits one name to divide that box"
                    )
        return self


def load_config(settings: Mapping[str, Any]) -> Config:
    """Validate settings, or raise an error that names each bad key."""
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        # A fault that models inherit is reported once, where it was first met.
        faults: dict[object, str] = {}
        for fault in error.errors():
            place = [str(part) for part in fault["loc"] if part not in (FILES, BUILT_IN)]
            cause = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                cause = "unknown key"
            elif not isinstance(fault["input"], Mapping):
                cause += f" (it is {fault['input']!r})"
            faults.setdefault((*place[-2:], cause), f"{'.'.join(place)}: {cause}".removeprefix(": "))
        listed = "".join(f"\n  {fault}" for fault in faults.values())
        raise InputError(f"Bad settings; config/README.md lists the keys.{listed}") from None
