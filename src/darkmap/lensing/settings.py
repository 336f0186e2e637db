"""Settings of the lensing analysis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from darkmap.io.settings import CUBE_FILES, CUBE_FOLDERS, UserPath
from darkmap.learn.settings import Training
from darkmap.lensing.patterns import PLACES, places
from darkmap.lensing.recipes import CLASSIFIERS, MODELS, RECIPES, TRAINING
from darkmap.settings import Name, Settings, expand_models, one_of
from darkmap.simulate.settings import Cones, Physics

Feature = Literal["pdf", "peaks", "l1", "moments", "spectrum", "scattering", "mean"]
PEAK_COUNTS = "peak_counts"  # the baseline's name among the classifiers
MOST_SCALES = 14


class BuiltInMaps(Cones):
    """Light cones through the built-in N-body code."""

    models: dict[Name, Physics] = Field(
        {name: Physics(**keys) for name, keys in MODELS.items()}, min_length=2
    )
    jobs: int = Field(2, ge=1, le=10_000)
    """Among which each model's groups are shared."""
    mask: UserPath | None = None


class MapFiles(Settings):
    """Convergence maps on disk."""

    files: str
    """A path with {model} and {sight}, and perhaps {z} or {plane}, {box} and *."""
    models: tuple[str, ...] | None = Field(None, min_length=2)
    redshifts: tuple[PositiveFloat, ...] | None = Field(None, min_length=1)
    planes: dict[str, PositiveFloat] = Field({})
    """The source redshift of each {plane}."""
    pixel: PositiveFloat | None = None
    """In arcminutes."""
    mask: UserPath | None = None
    label: str | None = None

    @model_validator(mode="after")
    def _pattern_is_sound(self) -> Self:
        named = places(self.files)
        if not {"model", "sight"} <= named <= set(PLACES):
            raise ValueError("files must have {model} and {sight}, and besides only {z}, {plane} or {box}")
        if self.planes and "plane" not in named:
            raise ValueError("planes needs {plane} in files")
        return self


class Survey(Settings):
    """A survey's redshift bins. Each list has a value for each bin, or one for all."""

    n_of_z: UserPath
    galaxies: tuple[Annotated[float, Field(gt=0, le=1000)], ...] = Field(min_length=1)
    """The effective number in a square arcminute."""
    ellipticity: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(min_length=1)
    """The dispersion of each of its two components."""

    @field_validator("galaxies", "ellipticity", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return given if isinstance(given, list | tuple) else [given]


class PublishedCubes(Settings):
    """The reduced cubes of Peel et al., fetched on first use."""

    download: Literal["peel2019"]


if TYPE_CHECKING:
    Maps = BuiltInMaps | MapFiles | PublishedCubes
else:
    Maps = one_of(BuiltInMaps, files=MapFiles, download=PublishedCubes)


class Method(Settings):
    """All that a trained classifier needs to know of itself."""

    architecture: Literal["linear", "paper"] = "linear"
    features: tuple[Feature, ...] = Field(("moments", "l1"), min_length=1)
    scales: tuple[PositiveInt, PositiveInt] = (1, 7)
    """The first and the last of the starlet."""
    coarse: bool = True
    """Whether the coarse plane counts as a further scale."""
    planes: PositiveInt | None = None
    """How many source redshifts to use, from the furthest; by default all."""
    nulled: bool = True
    """Whether combinations of those maps that are blind to nearer lenses count as further maps."""
    select: bool = True
    """Whether a linear classifier keeps only the scales and further features that help on validation data."""
    standardised: bool = False
    """Whether the network sees each cube less the mean of the training cubes, over their deviation."""
    shuffled: bool = False
    """Whether the labels are shuffled within each line of sight, as a null test."""
    training: Training = Training(**TRAINING)

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.scales[0] > self.scales[1]:
            raise ValueError("scales must give the finest first")
        if self.architecture == "paper" and self.features not in (
            ("pdf",),
            ("peaks",),
            ("l1",),
            ("spectrum",),
        ):
            raise ValueError("the paper architecture takes one of the features pdf, peaks, l1 and spectrum")
        return self


class Classifier(Method):
    """A method, and where its settings came from."""

    recipe: Literal["linear", "paper"] = "linear"
    like: Name | None = None

    def method(self) -> dict[str, Any]:
        """Return the settings that the trained classifier depends on."""
        return self.plain(*Method.model_fields)


class Lensing(Settings):
    """The maps, and the classifiers to train on them."""

    maps: Maps = BuiltInMaps()
    noise: tuple[Annotated[float, Field(ge=0, le=100)], ...] = Field((0, 0.35, 0.7), min_length=1)
    """Deviations of the shape noise in a pixel of the paper's 0.1465 arcmin or, with a survey, factors on its own."""
    survey: Survey | None = None
    depth: int = Field(7, ge=5, le=MOST_SCALES)
    """Scales of the starlet."""
    test: float = Field(0.25, gt=0, lt=1)
    repeats: int = Field(4, ge=1, le=10_000)
    reduce_jobs: int = Field(1, ge=1, le=10_000)
    repeat_jobs: int = Field(1, ge=1, le=10_000)
    peak_threshold: float = 2.0
    """Of the baseline, in deviations of the scale."""
    classifiers: dict[Name, Classifier] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _expand_classifiers(cls, data: Any) -> Any:
        if not isinstance(data, Mapping) or not isinstance(
            given := data.get("classifiers", CLASSIFIERS), Mapping
        ):
            return data
        levels = {"noise": [1]} if data.get("survey") else {}
        return {
            **levels,
            **data,
            "classifiers": expand_models(given, RECIPES, {"training": TRAINING}, "linear"),
        }

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.levels) < len(self.noise):
            raise ValueError("noise names one level twice")
        if PEAK_COUNTS in self.classifiers:
            raise ValueError(f"classifiers.{PEAK_COUNTS} has the name of the baseline; choose another")
        published = isinstance(self.maps, PublishedCubes)
        if published and self.survey:
            raise ValueError("survey needs maps, which the published cubes are not")
        if published and not set(self.noise) <= set(CUBE_FOLDERS):
            raise ValueError("noise must be among 0, 0.35 and 0.7 for the published cubes")
        for name, one in self.classifiers.items():
            if one.scales[1] > self.depth:
                raise ValueError(f"classifiers.{name}.scales goes beyond depth")
            lacking = any((feature, one.scales) not in CUBE_FILES for feature in one.features)
            if published and (lacking or one.coarse or one.nulled):
                raise ValueError(
                    f"classifiers.{name} needs what the published cubes lack. They have pdf and peaks, at the scales "
                    "[1, 5] and [3, 7], with no coarse or nulled planes"
                )
        return self

    @property
    def scattering(self) -> bool:
        """Whether any classifier needs the scattering transform."""
        return any("scattering" in one.features for one in self.classifiers.values())

    @property
    def levels(self) -> dict[str, float]:
        """The noise levels by their names in paths."""
        return {f"{noise:g}": noise for noise in self.noise}
