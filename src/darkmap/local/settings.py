"""Settings of the local map."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, ValidationError, model_validator

from darkmap.learn.settings import Checkpoint, Training
from darkmap.local.recipes import MODELS, RECIPES
from darkmap.settings import Name, Settings, expand_models, merge

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
FEWEST_SAMPLES, MOST_SAMPLES = 39, 2000  # the least and the greatest of 39 enclose 95%
OUTER_EPOCH = 500  # steps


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


class Level(Settings):
    """A finer cube around the observer, whose samples are drawn within those of the next larger one."""

    side: float = Field(20.0, ge=8, le=400)
    """In Mpc/h."""
    cells: int = Field(64, ge=16, le=256)
    epochs: int | None = Field(None, ge=1)
    """By default as many as the fiducial model has."""


class SurveyRange(Settings):
    """How far the catalogues of a training stray from the fitted one, so that the model serves others too."""

    without_parent: float = Field(0.3, ge=0, lt=1)
    """The share of mocks that lack the parent."""
    depth: tuple[float, float] = (-0.4, 1.0)
    """Added to the limiting magnitude of a catalogue that has no parent."""
    distances: tuple[PositiveFloat, PositiveFloat] = (0.6, 2.5)
    """The factor on the odds that a galaxy of a redshift survey has a distance."""
    errors: tuple[PositiveFloat, PositiveFloat] = (0.75, 1.45)
    """The factor on the errors of the moduli, which precise indicators and the others draw separately."""


class Outer(Settings):
    """The level around the fiducial model's cube. It is made if `redshifts` has a survey in K, or for a mock."""

    side: float = Field(216.0, ge=100, le=300)
    """In Mpc/h."""
    cells: int = Field(64, ge=16, le=256)
    train: tuple[Name, ...] = Field(("outer_train",), min_length=1)
    validation: Name = "outer_validation"
    test: Name = "outer_test"
    """These boxes are built in, unless `simulations` lists them."""
    steps: int = Field(400, ge=2)
    """Of the training."""
    validation_cubes: int = Field(12, ge=2)
    """On which the posteriors along sight lines and the covariance are fitted."""
    test_cubes: int = Field(8, ge=2)
    network: dict[str, Any] = Field({"width": 16, "sampler": {"width": 16, "draws": 1, "passes": 4}})
    """Changes to the default network."""
    survey_range: SurveyRange | None = None

    @property
    def boxes(self) -> tuple[str, ...]:
        """Every simulation that the level uses."""
        return (*self.train, self.validation, self.test)

    def method(self) -> Method:
        """Return the method, in which the flow counts for more than it does on the other levels."""
        epochs = -(-self.steps // OUTER_EPOCH)
        settings = {
            "cube": self.plain("side", "cells"),
            "inputs": {"velocity_unit": 150},
            "network": self.network,
            "training": {"epochs": epochs, "steps_per_epoch": self.steps // epochs},
        }
        return _checked_method("outer", settings)


class Splits(Settings):
    """Which simulation gives each set of cubes."""

    train: Name = "train"
    more_training: tuple[Name, ...] = ()
    """Further boxes, which are used whole, and may differ in cosmology and galaxy physics."""
    validation: Name = "validation"
    test: Name = "test"
    validation_cubes: int = Field(16, ge=2)
    test_cubes: int = Field(96, ge=2)
    sampled_cubes: int = Field(4, ge=2)
    """Test cubes on which the posterior samples are scored. A model's card uses half as many validation cubes."""
    separation: float = Field(8.0, ge=0)
    """The least distance between two test observers, in Mpc/h."""
    holdout: float = Field(0.25, gt=0, lt=1)
    """Where training shares its box, the share of the room for observers that it gives up."""

    @property
    def boxes(self) -> tuple[str, ...]:
        """The simulation of each of `SPLITS`, and then the further ones."""
        return self.train, self.validation, self.test, *self.more_training


class Observers(Settings):
    """The galaxies that stand in for the Milky Way."""

    stellar_mass: tuple[float, float] = (4e10, 1e11)
    mass_unit: Literal["Msun", "Msun/h"] = "Msun"
    centrals_only: bool = True
    halo_mass: tuple[float, float] | None = (7e11, 3e12)
    """In the same unit. Null takes any."""
    isolation: float = Field(4.0, ge=0)
    """No halo above 1e13 Msun/h is nearer than this, in Mpc/h."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, masses in {"stellar_mass": self.stellar_mass, "halo_mass": self.halo_mass}.items():
            if masses and not 0 < masses[0] < masses[1]:
                raise ValueError(f"{name} must be two positive masses, the lower first")
        return self


class Targets(Settings):
    """The galaxies that the network sees."""

    magnitude: float = Field(-15.0, ge=-22, le=-15)
    """Galaxies brighter than this M_B are kept."""
    latitude: float = Field(10.0, ge=0, lt=80)
    """Galaxies further than this from the Galactic plane, in degrees, are kept."""
    drop_flagged: bool = True
    """Leave out subhaloes whose SubhaloFlag is false."""


class Variations(Settings):
    """Standard deviations of what is drawn anew for each mock. All but the last are in mag."""

    brightness: float = Field(0.1, ge=0, le=1)
    """Of all galaxies at a given halo mass. This and the next three are drawn for each band."""
    slope: float = Field(0.04, ge=0, le=0.2)
    """For each magnitude above M_B = -19."""
    satellites: float = Field(0.25, ge=0, le=1)
    environment: float = Field(0.1, ge=0, le=1)
    """For each factor of ten in the surrounding density."""
    scatter: float = Field(0.2, ge=0, le=1)
    """Of the scatter that is added to each galaxy."""
    zero_point: float = Field(0.05, ge=0, le=0.5)
    """Of all distance moduli."""
    indicators: float = Field(0.05, ge=0, le=0.5)
    """Of the moduli of each kind of distance indicator."""
    velocity_bias: float = Field(0.08, ge=0, le=0.3)
    """Of the satellites' speeds, as a share."""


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


class Sampler(Settings):
    """The flow-matching network that draws the posterior samples."""

    width: int = Field(24, ge=1, le=512)
    """Channels at half resolution."""
    patch: int = Field(32, ge=8, le=256, multiple_of=8)
    """Voxels a side of the parts of a cube on which it trains."""
    draws: int = Field(2, ge=1, le=64)
    """Patches of each training cube, each with its own noise and time."""
    passes: int = Field(8, ge=2, le=256)
    """Through the network, for one sample."""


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
    sampler: Sampler = Sampler()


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
    checkpoint: Checkpoint | Literal["ks"] = "last"
    """Which weights make the map. `ks` takes those whose correlation function best fits validation cubes.

    The sampler's loss is relative to errors that shrink as it trains, so it cannot compare checkpoints.
    """
    inputs: Inputs = Inputs()
    network: Network = Network()
    training: Training = Training()

    @model_validator(mode="after")
    def _network_fits_cube(self) -> Self:
        if self.network.architecture == "paper" and (self.network.posterior or self.inputs.quality):
            raise ValueError("the paper architecture needs network.posterior and inputs.quality to be false")
        if self.network.posterior and not self.inputs.quality:
            raise ValueError("network.posterior needs inputs.quality; set it to false too")
        step = 2 ** max(self.network.depth, 3 * self.network.posterior)
        if self.cube.cells % step or self.cube.cells < 2 * step:
            raise ValueError(
                f"cube.cells must be a multiple of {step}, and at least {2 * step}, at this network.depth"
            )
        return self


def _checked_method(key: str, settings: Mapping[str, Any]) -> Method:
    try:
        return Method(**settings)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(
            f"{'.'.join(map(str, (key, *fault['loc'])))}: {fault['msg'].removeprefix('Value error, ')}"
        ) from None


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
    levels: dict[Name, Level | None] = Field({"inner": Level()})
    """Within the fiducial model's cube, from the largest. One that is no finer than the one before is dropped."""
    outer: Outer | None = Outer()
    variations: Variations = Variations()
    survey_range: SurveyRange | None = None
    """Null trains for the run's own catalogue alone."""
    sky: Sky = Sky()
    samples: int = Field(100, ge=FEWEST_SAMPLES, le=MOST_SAMPLES)
    """Posterior samples of the fiducial model's map."""
    realizations: int = Field(1000, ge=2)
    """Draws of the distance moduli, for the fiducial model."""
    realization_jobs: int = Field(1, ge=1)
    range_test_steps: int = Field(80, ge=10)
    """Mini-batches of the learning-rate range test."""
    figures: Figures = Figures()
    archived_networks: tuple[Name, ...] | None = None
    """The models whose weights go in the archive; by default all."""

    def level_methods(self) -> dict[str, Method]:
        """Return the method of each level that is used: the fiducial model's, with the level's cube."""
        methods, outer = {}, self.models["fiducial"]
        cube = outer.cube
        for name, level in self.levels.items() if outer.network.posterior else ():
            if level and level.side <= cube.side and level.side / level.cells < cube.side / cube.cells:
                own = {
                    "cube": level.plain("side", "cells"),
                    "training": {"epochs": level.epochs or outer.training.epochs},
                }
                methods[name] = _checked_method(
                    f"levels.{name}", merge(outer.method(), own, {"checkpoint": "last"})
                )
                cube = methods[name].cube
        return methods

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
        self.level_methods()
        if "outer" in self.levels:
            raise ValueError("levels names outer, which has settings of its own; choose another name")
        if self.outer:
            self.outer.method()
        for name in self.figures.example or ():
            if (self.models[name].cube, self.models[name].splits) != (fiducial.cube, fiducial.splits):
                raise ValueError(
                    f"figures.example names {name}, whose cube or splits are not the fiducial model's"
                )
        for name, model in self.models.items():
            if len(self.sky.within(model.cube.side)) < 2:
                raise ValueError(f"no shell of sky.edges fits in the cube of models.{name}")
        return self
