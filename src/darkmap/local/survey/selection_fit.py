"""Fitting the selection function and the distance errors, without using how many galaxies lie at each distance.

`features.survey_model` runs these fits on a catalogue.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from darkmap.errors import InputError
from darkmap.local.survey.observed import ObservedGalaxies, modulus
from darkmap.local.survey.selection_function import (
    DEPTH_PIXELS,
    ERROR_EDGES,
    ERROR_QUANTILES,
    MAGNITUDE_STEP,
    MAGNITUDES,
    Parent,
    Survey,
    measurement_terms,
    selection_function,
    share_brighter,
)

FEWEST_GALAXIES = 50
# Homogeneous Malmquist bias: in a uniform universe, more galaxies scatter in from beyond than from
# nearer, which shifts their magnitudes by this times sigma^2.
MALMQUIST_BIAS = 0.6 * np.log(10)
DEPTHS = np.arange(-4, 4.01, 0.1)  # mag, that a direction may add to the midpoint
DEPTH_SMOOTHING, DEPTH_PRIOR = 8.0, 1.0  # degrees and mag, as standard deviations


def luminosity_function(magnitudes: np.ndarray, volume: float) -> list[float]:
    """Return the number density of galaxies in the bins of `MAGNITUDES`."""
    bins = np.rint((magnitudes - MAGNITUDES[0]) / MAGNITUDE_STEP).astype(int).clip(0)
    return (np.bincount(bins, minlength=len(MAGNITUDES))[: len(MAGNITUDES)] / volume).tolist()


def fit_selection(seen: ObservedGalaxies, luminosity: list[float], *, h: float, limit: float) -> Survey:
    """Fit the galaxies that passed the cuts, of which the one in M_B is `limit`.

    The likelihood is that of each galaxy's apparent magnitude given its distance, phi(m - mu) S(m) over
    its integral. The density at that distance cancels, so a local overdensity is not taken for selection.
    """
    cost_of = _MagnitudeLikelihood(seen, float(np.sqrt(np.mean(seen.error**2))), luminosity, h, limit)
    midpoint, width = cost_of.best()
    return Survey(
        h=h, midpoint=midpoint, width=width, errors=_error_quantiles(seen), luminosity_function=luminosity
    )


def fit_parent(
    seen: ObservedGalaxies, error: float, alone: Survey, *, limit: float, fastest: float
) -> Survey:
    """Fit the selection function of the whole list, by direction, and the share of it that has a distance.

    The galaxies are at estimated distances, whose moduli have this typical `error`. `alone` is the fit to the
    galaxies with a measured distance.
    """
    cost_of = _MagnitudeLikelihood(seen, error, alone.luminosity_function, alone.h, limit)
    midpoint, width = cost_of.best()
    nearness = np.exp((DEPTH_PIXELS @ seen.direction.T - 1) / np.radians(DEPTH_SMOOTHING) ** 2)
    pixel = (DEPTH_PIXELS @ seen.direction.T).argmax(axis=0)
    for _ in range(2):  # the depths and the width depend on each other
        costs = nearness @ cost_of(midpoint + DEPTHS[:, None], width).T + (DEPTHS / DEPTH_PRIOR) ** 2 / 2
        deeper = DEPTHS[costs.argmin(axis=1)]
        midpoint, width = cost_of.best(deeper[pixel])

    terms = measurement_terms(cost_of.apparent, seen.distance)

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = terms @ coefficients
        value = np.sum(np.logaddexp(0, odds) - odds * seen.measured) + 0.01 * coefficients @ coefficients
        return value, (expit(odds) - seen.measured) @ terms + 0.02 * coefficients

    measured = minimize(cost, np.zeros(terms.shape[1]), jac=True).x.round(3)
    parent = Parent(deeper=deeper.round(2).tolist(), measured=measured.tolist(), fastest=fastest)
    return alone.model_copy(update={"midpoint": midpoint, "width": width, "parent": parent})


class _MagnitudeLikelihood:
    """Minus the log likelihood of each galaxy's magnitude, for moduli that err by `sigma`."""

    def __init__(
        self, seen: ObservedGalaxies, sigma: float, luminosity: list[float], h: float, limit: float
    ) -> None:
        sigma = max(sigma, MAGNITUDE_STEP / 10)
        blur = np.exp(-0.5 * ((MAGNITUDES[:, None] - MAGNITUDES - MALMQUIST_BIAS * sigma**2) / sigma) ** 2)
        self.luminosity = blur @ luminosity * share_brighter(limit)
        self.moduli = modulus(seen.distance, h)
        self.apparent = seen.magnitude + self.moduli

    def __call__(self, midpoint: np.ndarray | float, width: float) -> np.ndarray:
        limits = midpoint - self.moduli
        nodes = np.linspace(limits.min(), limits.max(), 200)
        total = selection_function(MAGNITUDES, nodes[:, None], width) @ self.luminosity
        chance = selection_function(self.apparent, midpoint, width)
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


def _error_quantiles(seen: ObservedGalaxies) -> list[list[float]]:
    ranges = np.digitize(seen.distance, ERROR_EDGES)
    quantiles = []
    for index in range(len(ERROR_EDGES) + 1):
        errors = seen.error[ranges == index]
        pool = errors if len(errors) >= len(ERROR_QUANTILES) else seen.error
        quantiles.append(np.quantile(pool, ERROR_QUANTILES, method="nearest").tolist())
    return quantiles


def require_enough(seen: ObservedGalaxies, name: str) -> None:
    """Refuse a catalogue whose cuts leave too few galaxies to fit its selection."""
    if len(seen) < FEWEST_GALAXIES:
        raise InputError(
            f"{name} keeps {len(seen)} galaxies after the cuts, and fitting its selection needs "
            f"{FEWEST_GALAXIES}. Use a fuller catalogue or a larger cube.side."
        )
