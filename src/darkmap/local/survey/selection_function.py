"""The survey model: a catalogue's selection function and distance errors, which mocks follow.

`selection_fit` fits it to a catalogue.
"""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

import healpy
import numpy as np
from scipy.special import expit

from darkmap.fields.frames import angles, to_galactic
from darkmap.io.store import read_document
from darkmap.local.settings import SurveyRange, Variations
from darkmap.local.survey.observed import ObservedGalaxies, modulus
from darkmap.seeds import log_uniform
from darkmap.settings import Settings

MAGNITUDE_STEP = 0.05
MAGNITUDES = np.arange(-24.5, -13.99, MAGNITUDE_STEP)
ERROR_EDGES = (3.0, 6.0, 10.0, 15.0)  # Mpc/h; each range of distance has errors of its own
ERROR_QUANTILES = (np.arange(10) + 0.5) / 10
CF3_ERRORS = [
    [0.12, 0.12, 0.12, 0.12, 0.14, 0.16, 0.16, 0.2, 0.2, 0.2],
    [0.12, 0.17, 0.18, 0.2, 0.2, 0.2, 0.2, 0.2, 0.3, 0.45],
    [0.16, 0.2, 0.2, 0.28, 0.3, 0.3, 0.3, 0.4, 0.45, 0.54],
    [0.24, 0.28, 0.28, 0.3, 0.3, 0.3, 0.3, 0.4, 0.45, 0.54],
    [0.24, 0.28, 0.3, 0.3, 0.3, 0.3, 0.4, 0.4, 0.5, 0.54],
]
# Errors of the modulus that part Cepheids and the red giant branch, surface brightness fluctuations, and Tully-Fisher.
INDICATOR_EDGES = (0.21, 0.29)
KT2017_DEPTHS = (0.91, 0.1, -0.34, -0.77, -0.79, -0.53, 0.45, 1.19, 1.52)  # mag
DEPTH_NSIDE = 8
# The centres of the pixels, each of which has its own depth, on supergalactic axes.
DEPTH_PIXELS = np.stack(healpy.pix2vec(DEPTH_NSIDE, np.arange(12 * DEPTH_NSIDE**2)), axis=1)


def selection_function(apparent: np.ndarray, midpoint: np.ndarray | float, width: float) -> np.ndarray:
    """Return S(m) = 1 / (1 + exp((m - midpoint) / width))."""
    return 0.5 - 0.5 * np.tanh((apparent - midpoint) / (2 * width))


def measurement_terms(apparent: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Return the terms in which the log odds of having a distance are linear."""
    faintness, nearness = np.clip(apparent, 10, 19) - 14, np.exp(-distance / 4)
    constant, brightness = np.ones_like(faintness), np.maximum(-1.5 - faintness, 0)
    return np.stack([constant, faintness, brightness, nearness, nearness * faintness], axis=-1)


class Parent(Settings):
    """A list of redshifts, of which only some have a distance."""

    deeper: list[float]
    """What each of `DEPTH_PIXELS` adds to the survey's midpoint."""
    measured: list[float]
    """The coefficients of `measurement_terms`."""
    fastest: float
    """The velocity at which the list ends, in km/s."""


class Survey(Settings):
    """The chance that a galaxy is listed, the chance that it then has a distance, and that distance's error."""

    h: float
    midpoint: float
    """The apparent magnitude at which half of all galaxies are listed."""
    width: float
    errors: list[list[float]]
    """`ERROR_QUANTILES` of the modulus error, in each range of distance."""
    luminosity_function: list[float]
    """Simulated galaxies for each (Mpc/h)^3, in bins centred on `MAGNITUDES`."""
    parent: Parent | None = None
    """Without one, every listed galaxy has a distance."""
    ceiling: float = 1.0
    """The listed share of the brightest galaxies."""
    zero_point: float = 0.0
    """What the catalogue's B magnitudes have over the simulation's. `luminosity_function` includes it."""
    k_share: float = 0.0
    """Of the galaxies that are bright enough in K, those that have a K magnitude."""
    colour_offset: float = 0.0
    """What the catalogue's B - K has over the simulation's."""
    variations: Variations | None = None
    range: SurveyRange | None = None
    alone: Survey | None = None
    """With a range and a parent, the model of the same catalogue without that parent."""

    @classmethod
    def like_cf3(cls, luminosity_function: list[float], *, redshifts: bool = False) -> Self:
        """Return the fit to Cosmicflows-3 with the magnitudes, and the `redshifts`, of Kourkchi & Tully (2017).

        Their depth on the sky is averaged in bands of Galactic latitude.
        """
        alone = cls(
            h=0.75,
            midpoint=13.675,
            width=0.578,
            errors=CF3_ERRORS,
            luminosity_function=luminosity_function,
            k_share=1,
        )
        if not redshifts:
            return alone.model_copy(update={"ceiling": 0.82})
        deeper = np.interp(angles(to_galactic(DEPTH_PIXELS))[1], np.arange(-80, 81, 20), KT2017_DEPTHS).round(
            2
        )
        parent = Parent(deeper=deeper.tolist(), measured=[-1.169, -1.097, -0.785, 3.694, 0.288], fastest=3479)
        return alone.model_copy(update={"midpoint": 16.15, "width": 0.686, "parent": parent})

    def changed(self, depth: float = 0, distances: float = 1, errors: Sequence[float] = (1, 1)) -> Self:
        """Return a survey with these values of `SurveyRange`."""
        scaled = np.array(self.errors) * np.where(np.less(self.errors, INDICATOR_EDGES[0]), *errors)
        if not self.parent:
            return self.model_copy(update={"errors": scaled.tolist(), "midpoint": self.midpoint + depth})
        constant, *slopes = self.parent.measured
        parent = self.parent.model_copy(update={"measured": [constant + math.log(distances), *slopes]})
        return self.model_copy(update={"errors": scaled.tolist(), "parent": parent})

    def drawn(self, rng: np.random.Generator, *, keep_parent: bool = False) -> Survey:
        """Return a random survey within the range."""
        if not (limits := self.range):
            return self
        alone = None if keep_parent or rng.random() > limits.without_parent else self.alone
        distances, errors = log_uniform(limits.distances, rng)[0], log_uniform(limits.errors, rng, 2)
        return (alone or self).changed(rng.uniform(*limits.depth), distances, errors.tolist())

    def deeper(self, direction: np.ndarray) -> np.ndarray | float:
        """Return how many magnitudes deeper than `midpoint` the list is in these directions."""
        if not self.parent:
            return 0.0
        return np.take(self.parent.deeper, healpy.vec2pix(DEPTH_NSIDE, *np.moveaxis(direction, -1, 0)))

    def selection_probability(
        self, magnitude: np.ndarray, distance: np.ndarray, direction: np.ndarray
    ) -> np.ndarray:
        """Return the chance that a galaxy of this M_B, at this distance in Mpc/h, is listed."""
        apparent = magnitude + modulus(distance, self.h)
        return self.ceiling * selection_function(apparent, self.midpoint + self.deeper(direction), self.width)

    def draw_errors(self, distance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the error of each galaxy's modulus."""
        quantile = rng.integers(len(ERROR_QUANTILES), size=len(distance))
        return np.array(self.errors)[np.digitize(distance, ERROR_EDGES), quantile]

    def measure(self, exact: ObservedGalaxies, rng: np.random.Generator) -> ObservedGalaxies:
        """Give listed galaxies their distance errors, and take the distance from those that would lack one."""
        seen = replace(exact, error=self.draw_errors(exact.distance, rng)).perturbed(rng)
        if varied := self.variations:
            offsets = rng.normal(0, varied.zero_point) + rng.normal(
                0, varied.indicators, len(INDICATOR_EDGES) + 1
            )
            seen = seen.moved(seen.distance * 10 ** (offsets[np.digitize(seen.error, INDICATOR_EDGES)] / 5))
        if not self.parent:
            return seen
        terms = measurement_terms(exact.magnitude + modulus(exact.distance, self.h), exact.distance)
        return seen.withheld(rng.random(len(seen)) > expit(terms @ self.parent.measured))


class Completeness:
    """The listed share of the galaxies brighter than `limit`, in number or in `light`, raised to `least`."""

    def __init__(
        self, survey: Survey | None, limit: float, *, least: float = 0.0, light: bool = False
    ) -> None:
        self.survey, self.moduli = survey, np.linspace(10, 50, 401)
        if survey:
            weights = share_brighter(limit) * survey.luminosity_function * 10 ** (-0.4 * light * MAGNITUDES)
            chances = selection_function(MAGNITUDES + self.moduli[:, None], survey.midpoint, survey.width)
            self.shares = np.maximum(survey.ceiling * chances @ weights / weights.sum(), least)

    def __call__(self, distance: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Return the share at these distances, in Mpc/h."""
        if not self.survey:
            return np.ones_like(distance)
        effective = modulus(distance, self.survey.h) - self.survey.deeper(direction)
        return np.interp(effective, self.moduli, self.shares)

    def deepened(self, depth: float) -> Completeness:
        """Return that of a survey that goes deeper by so many magnitudes."""
        other = copy(self)
        other.moduli = self.moduli + depth
        return other


def share_brighter(limit: float) -> np.ndarray:
    """Return the share of each bin of `MAGNITUDES` that is brighter than `limit`."""
    return np.clip((limit - MAGNITUDES) / MAGNITUDE_STEP + 0.5, 0, 1)


def read_survey(path: Path | None) -> tuple[Survey | None, str]:
    """Return a stored survey model, or None for exact mocks, and a description of the mocks that it gives."""
    if not path:
        return None, "complete mocks with exact distances"
    stored = read_document(path)
    return Survey(
        **stored["survey"]
    ), f"mocks with the selection and errors of {stored.provenance['catalog']}"
