"""Fitting the survey model to a catalogue, without using how many galaxies lie at each distance."""

import logging
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, write_document
from darkmap.local.placement import LOG_PER_MAGNITUDE, Placer
from darkmap.local.settings import Targets
from darkmap.local.sightings import Sightings, modulus
from darkmap.local.survey import (
    DEPTH_PIXELS,
    ERROR_EDGES,
    ERROR_QUANTILES,
    MAGNITUDE_STEP,
    MAGNITUDES,
    Parent,
    Survey,
    logistic,
    measurement_terms,
    share_brighter,
)

FEWEST_GALAXIES = 50
# In a uniform universe, more galaxies scatter in from beyond than from nearer: by this times sigma^2.
MALMQUIST = 0.6 * np.log(10)
DEPTHS = np.arange(-4, 4.01, 0.1)  # mag, that a direction may add to the midpoint
DEPTH_SMOOTHING, DEPTH_PRIOR = 8.0, 1.0  # degrees and mag, as standard deviations

log = logging.getLogger(__name__)


def luminosity_function(magnitudes: np.ndarray, volume: float) -> list[float]:
    """Return the number density of galaxies in the bins of `MAGNITUDES`."""
    bins = np.rint((magnitudes - MAGNITUDES[0]) / MAGNITUDE_STEP).astype(int).clip(0)
    return (np.bincount(bins, minlength=len(MAGNITUDES))[: len(MAGNITUDES)] / volume).tolist()


def fit_survey(seen: Sightings, luminosity: list[float], *, h: float, limit: float) -> Survey:
    """Fit the galaxies that passed the cuts, of which the one in M_B is `limit`.

    The likelihood is that of each galaxy's apparent magnitude given its distance, phi(m - mu) S(m) over
    its integral. The density at that distance cancels, so a local overdensity is not taken for selection.
    """
    surprise = _Surprise(seen, float(np.sqrt(np.mean(seen.error**2))), luminosity, h, limit)
    midpoint, width = surprise.best()
    return Survey(
        h=h, midpoint=midpoint, width=width, errors=_error_quantiles(seen), luminosity_function=luminosity
    )


def fit_parent(sightings: Sightings, alone: Survey, targets: Targets, side: float) -> Survey:
    """Fit the selection of the whole list, by direction, and the share of it that has a distance.

    `alone` is the fit to the galaxies with a distance. Each galaxy is taken where `Placer` puts it.
    """
    redshifts = sightings.velocity[sightings.complete(redshifts=True) & ~sightings.measured]
    fastest = round(float(np.quantile(redshifts, 0.97)))  # members of groups straggle beyond a stated limit
    parent = Parent(deeper=[0.0] * len(DEPTH_PIXELS), measured=[], fastest=fastest)
    complete = alone.model_copy(update={"midpoint": 30.0, "parent": parent})
    placed = Placer(complete, targets, side)(sightings)
    seen = placed.galaxies
    error = np.median(placed.error[placed.group] / seen.distance) / LOG_PER_MAGNITUDE
    surprise = _Surprise(seen, float(error), alone.luminosity_function, alone.h, targets.magnitude)
    midpoint, width = surprise.best()
    nearness = np.exp((DEPTH_PIXELS @ seen.direction.T - 1) / np.radians(DEPTH_SMOOTHING) ** 2)
    pixel = (DEPTH_PIXELS @ seen.direction.T).argmax(axis=0)
    for _ in range(2):  # the depths and the width depend on each other
        costs = nearness @ surprise(midpoint + DEPTHS[:, None], width).T + (DEPTHS / DEPTH_PRIOR) ** 2 / 2
        deeper = DEPTHS[costs.argmin(axis=1)]
        midpoint, width = surprise.best(deeper[pixel])

    terms = measurement_terms(surprise.apparent, seen.distance)

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = terms @ coefficients
        value = np.sum(np.logaddexp(0, odds) - odds * seen.measured) + 0.01 * coefficients @ coefficients
        return value, (expit(odds) - seen.measured) @ terms + 0.02 * coefficients

    measured = minimize(cost, np.zeros(terms.shape[1]), jac=True).x.round(3)
    parent = Parent(deeper=deeper.round(2).tolist(), measured=measured.tolist(), fastest=fastest)
    return alone.model_copy(update={"midpoint": midpoint, "width": width, "parent": parent})


class _Surprise:
    """Minus the log likelihood of each galaxy's magnitude, for moduli that err by `sigma`."""

    def __init__(
        self, seen: Sightings, sigma: float, luminosity: list[float], h: float, limit: float
    ) -> None:
        sigma = max(sigma, MAGNITUDE_STEP / 10)
        blur = np.exp(-0.5 * ((MAGNITUDES[:, None] - MAGNITUDES - MALMQUIST * sigma**2) / sigma) ** 2)
        self.luminosity = blur @ luminosity * share_brighter(limit)
        self.moduli = modulus(seen.distance, h)
        self.apparent = seen.magnitude + self.moduli

    def __call__(self, midpoint: np.ndarray | float, width: float) -> np.ndarray:
        limits = midpoint - self.moduli
        nodes = np.linspace(limits.min(), limits.max(), 200)
        total = logistic(MAGNITUDES, nodes[:, None], width) @ self.luminosity
        chance = logistic(self.apparent, midpoint, width)
        return np.interp(limits, nodes, np.log(total + 1e-300)) - np.log(chance + 1e-12)

    def best(self, deeper: np.ndarray | float = 0.0) -> list[float]:
        """Return the midpoint and the width."""
        fit = minimize(
            lambda trial: self(trial[0] + deeper, trial[1]).sum(),
            [np.median(self.apparent), 1.0],
            method="Nelder-Mead",
            bounds=[(5, 30), (0.05, 3)],
            options={"xatol": 1e-4},
        )
        return fit.x.round(3).tolist()


def _error_quantiles(seen: Sightings) -> list[list[float]]:
    ranges = np.digitize(seen.distance, ERROR_EDGES)
    quantiles = []
    for index in range(len(ERROR_EDGES) + 1):
        errors = seen.error[ranges == index]
        pool = errors if len(errors) >= len(ERROR_QUANTILES) else seen.error
        quantiles.append(np.quantile(pool, ERROR_QUANTILES, method="nearest").tolist())
    return quantiles


def require_enough(seen: Sightings, name: str) -> None:
    """Refuse a catalogue whose cuts leave too few galaxies to fit its selection."""
    if len(seen) < FEWEST_GALAXIES:
        raise InputError(
            f"{name} keeps {len(seen)} galaxies after the cuts, and fitting its selection needs "
            f"{FEWEST_GALAXIES}. Use a fuller catalogue or a larger cube.side."
        )


def model_survey(
    *,
    galaxies: Path,
    output: Path,
    provenance: Provenance,
    catalog: Path | None = None,
    h: float = 0.75,
    side: float = 40.0,
    targets: Targets | None = None,
    redshifts: bool = False,
) -> None:
    """Write the survey model of a catalogue or, without one, that of Cosmicflows-3, with `redshifts` if asked."""
    box = read_arrays(galaxies)
    luminosity = luminosity_function(box["magnitude"][box["genuine"]], box["box"] ** 3)
    survey, name = (
        Survey.like_cf3(luminosity, redshifts=redshifts),
        "Cosmicflows-3" + " with redshifts" * redshifts,
    )
    if catalog:
        table, targets = read_catalog(catalog), targets or Targets()
        name = table.meta["name"]
        sightings = Sightings.from_catalog(table, h)
        seen = sightings.selected(targets, side)
        require_enough(seen, name)
        survey = fit_survey(seen, luminosity, h=h, limit=targets.magnitude)
        if table.meta["redshifts"]:
            survey = fit_parent(sightings, survey, targets, side)
    log.info("%s: half complete at B = %.2f, over a width of %.2f mag", name, survey.midpoint, survey.width)
    labels = {"catalog": name, "simulation": box.provenance["simulation"]}
    write_document(output, {"survey": survey.plain()}, provenance | labels)
