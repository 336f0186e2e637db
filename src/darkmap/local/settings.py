"""Settings of the local map."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from darkmap.learn.settings import Checkpoint, Training
from darkmap.local.recipes import MODELS, RECIPES
from darkmap.settings import Name, Settings, expand_models

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
FEWEST_SAMPLES, MOST_SAMPLES = 39, 2000  # the least and the greatest of 39 enclose 95%


def _power_of_two(value: int) -> int:
    if value & (value - 1):
        raise ValueError("must be a power of two")
    return value


Nside = Annotated[int, Field(ge=1, le=512), AfterValidator(_power_of_two)]


class Match(Settings):
    """The paper's resolution correction: galaxies take the values of a reference box at equal number density."""

    reference: Name
    by: Literal["luminosity", "stellar_mass", "halo_mass"]
    """`luminosity` matches magnitudes and stellar masses, each by its own rank. `stellar_mass` gives
    magnitudes and keeps the masses. `halo_mass` gives both."""


class Extraction(Settings):
    """How any box is read."""

    label: str | None = None
    """Its name on figures and in files."""
    match: Match | None = None
    grid_jobs: int = Field(1, ge=1, le=1000)
    """Jobs among which the snapshot's chunks are shared."""


class Cube(Settings):
    """The volume around the observer."""

    side: float = Field(40.0, ge=8, le=400)
    """In Mpc/h."""
    cells: int = Field(64, ge=16, le=256)
    """Voxels a side."""
    scheme: Literal["ngp", "cic"] = "cic"
    """Assignment of dark matter to voxels."""
    floor: float = Field(0.03, gt=0, lt=1)
    """Densities below this share of the mean are raised to it before a logarithm is taken."""


class Splits(Settings):
    """Which simulation gives each set of cubes."""

    train: Name = "train"
    validation: Name = "validation"
    test: Name = "test"
    validation_cubes: int = Field(16, ge=2)
    test_cubes: int = Field(96, ge=2)
    separation: float = Field(8.0, ge=0)
    """The least distance between two test observers, in Mpc/h."""
    holdout: float = Field(0.25, gt=0, lt=1)
    """Where training shares its box, the share of the room for observers that it gives up."""


class Observers(Settings):
    """The galaxies that stand in for the Milky Way."""

    stellar_mass: tuple[float, float] = (4e10, 1e11)
    mass_unit: Literal["Msun", "Msun/h"] = "Msun"
    centrals_only: bool = True

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not 0 < self.stellar_mass[0] < self.stellar_mass[1]:
            raise ValueError("stellar_mass must be two positive masses, the lower first")
        return self


class Targets(Settings):
    """The galaxies that the network sees."""

    magnitude: float = Field(-15.0, ge=-22, le=-15)
    """Galaxies brighter than this M_B are kept."""
    latitude: float = Field(10.0, ge=0, lt=80)
    """Galaxies further than this from the Galactic plane, in degrees, are kept."""
    drop_flagged: bool = True
    """Leave out subhaloes whose SubhaloFlag is false."""


class Inputs(Settings):
    """The network's input channels."""

    tracer: Literal["counts", "stellar_mass"] = "counts"
    velocities: bool = True
    """Use redshifts at all."""
    quality: bool = True
    """Place galaxies by their groups and the fitted flow, and add the mask, the completeness and the errors."""
    scheme: Literal["ngp", "cic"] = "cic"
    velocity_unit: float = Field(300.0, gt=0)
    """In km/s."""


class Network(Settings):
    """The architecture."""

    architecture: Literal["compact", "paper"] = "compact"
    width: int = Field(16, ge=1, le=512)
    """Channels after the first convolution."""
    depth: int = Field(4, ge=1, le=6)
    """Times that the side is halved."""
    log_scale: float = Field(4.5, gt=0)
    """The network ends in tanh, and log10(density) is this times it."""
    posterior: bool = True
    """Also learn the velocity field, and to draw samples of both fields."""


class Scope(Settings):
    """The volume that is mapped, and the galaxies that are used."""

    cube: Cube = Cube()
    targets: Targets = Targets()


class Method(Scope):
    """All that a trained network depends on, besides its data."""

    mocks: Literal["survey", "exact"] = "survey"
    """Whether mocks have the catalogue's selection and distance errors."""
    symmetries: Literal[1, 24, 48] = 48
    reuse_mocks: bool = True
    """Train on each mock in its eight reflections, which saves most of the time that drawing mocks takes."""
    checkpoint: Checkpoint | Literal["ks"] = "min_validation"
    """Which weights make the map. `ks` takes those whose correlation function best fits validation cubes."""
    inputs: Inputs = Inputs()
    network: Network = Network()
    training: Training = Training()

    @model_validator(mode="after")
    def _network_fits_cube(self) -> Self:
        if self.network.architecture == "paper" and (self.network.posterior or self.inputs.quality):
            raise ValueError("the paper architecture needs network.posterior and inputs.quality to be false")
        if self.network.posterior and not self.inputs.quality:
            raise ValueError("network.posterior needs inputs.quality; set it to false too")
        step = 2**self.network.depth
        if self.cube.cells % step or self.cube.cells < 2 * step:
            raise ValueError(
                f"cube.cells must be a multiple of {step}, and at least {2 * step}, at this network.depth"
            )
        return self


class Model(Method):
    """A method, its data, and how it reads the catalogue."""

    recipe: Literal["survey", "paper"] = "survey"
    like: Name | None = None
    """An earlier model to start from, in place of a recipe."""
    h: float = Field(0.75, ge=0.4, le=1.2)
    """Turns the catalogue's Mpc into Mpc/h, and so sets the Hubble flow."""
    splits: Splits = Splits()
    observers: Observers = Observers()

    def method(self) -> dict[str, Any]:
        """Return the settings of `Method`."""
        return self.plain(*Method.model_fields)


class Sky(Settings):
    """The shells of the sky maps."""

    nside: Nside = 128
    edges: tuple[float, ...] = (0.7, 4, 8, 12, 16, 20)
    """Radii in Mpc/h. Shells that leave the cube are dropped."""
    coarse_nsides: tuple[Nside, ...] = (4, 8, 8, 16, 16)
    """For each shell, the resolution at which pixels count as independent."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.edges) < 2 or self.edges[0] < 0 or any(a >= b for a, b in pairwise(self.edges)):
            raise ValueError("edges must be two or more rising radii")
        if len(self.coarse_nsides) != len(self.edges) - 1 or max(self.coarse_nsides) > self.nside:
            raise ValueError("coarse_nsides needs one value for each shell, none above nside")
        return self

    def within(self, side: float) -> tuple[float, ...]:
        """Return the edges of the shells that fit in a cube."""
        return tuple(edge for edge in self.edges if edge <= side / 2)


class Figures(Settings):
    """The models that figures show with the fiducial one. Null makes the default choice."""

    example: tuple[Name, ...] | None = None
    """Figure 4; by default noVpec."""
    performance: tuple[Name, ...] | None = None
    """Figure 5; by default all."""
    sky: tuple[Name, ...] | None = None
    """Figure 7; by default the last, unless the truth is known."""
    systematics: tuple[Name, ...] | None = None
    """Figure 9; by default the last."""


class Local(Settings):
    """The models to train, and the products to make with them."""

    cube: Cube = Cube()
    """Every model's, unless it sets its own."""
    splits: Splits = Splits()
    """Every model's, unless it sets its own."""
    models: dict[Name, Model]
    sky: Sky = Sky()
    samples: int = Field(200, ge=FEWEST_SAMPLES, le=MOST_SAMPLES)
    """Posterior samples of the fiducial model's map."""
    realizations: int = Field(1000, ge=2)
    """Draws of the distance moduli, for the fiducial model."""
    realization_jobs: int = Field(1, ge=1)
    range_test_steps: int = Field(80, ge=10)
    """Mini-batches of the learning-rate range test."""
    figures: Figures = Figures()
    archived_networks: tuple[Name, ...] | None = None
    """The models whose weights go in the archive; by default all."""

    @model_validator(mode="before")
    @classmethod
    def _expand_models(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(models := data.get("models", MODELS), Mapping):
            return data
        shared = {key: data[key] for key in ("cube", "splits") if key in data}
        return {**data, "models": expand_models(models, RECIPES, shared, "survey")}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "fiducial" not in self.models:
            raise ValueError("models needs one named fiducial")
        if self.realization_jobs > self.realizations:
            raise ValueError("realization_jobs must not exceed realizations")
        lists = {f"figures.{key}": names for key, names in self.figures} | {
            "archived_networks": self.archived_networks
        }
        for key, names in lists.items():
            if unknown := set(names or ()) - set(self.models):
                raise ValueError(f"{key} names {', '.join(sorted(unknown))}, which is not among the models")
        fiducial = self.models["fiducial"]
        for name in self.figures.example or ():
            if (self.models[name].cube, self.models[name].splits) != (fiducial.cube, fiducial.splits):
                raise ValueError(
                    f"figures.example names {name}, whose cube or splits are not the fiducial model's"
                )
        for name, model in self.models.items():
            if len(self.sky.within(model.cube.side)) < 2:
                raise ValueError(f"no shell of sky.edges fits in the cube of models.{name}")
        return self
