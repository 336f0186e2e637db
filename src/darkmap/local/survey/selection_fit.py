"""Fitting the selection function and the distance errors, so that a local overdensity is not taken for selection.

`features.survey_model` runs these fits on a catalogue.
"""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, softmax

from darkmap.errors import InputError
from darkmap.local.settings import Targets
from darkmap.local.survey.observed import ObservedGalaxies, modulus
from darkmap.local.survey.selection_function import (
    DEPTH_PIXELS,
    ERROR_EDGES,
    ERROR_QUANTILES,
    MAGNITUDE_STEP,
    MAGNITUDES,
    Completeness,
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
FEWEST_COLOURS = 30
CEILING_SHELL, LOWEST_CEILING = (0.25, 0.7), 0.1  # the radii are in sides of the cube
ZERO_POINT_PRIOR = 0.3  # mag
LUMINOUS, SURELY_IN_2MASS = -19.0, 13.5  # M_B and B
DEPTHS = np.arange(-4, 4.01, 0.1)  # mag, that a direction may add to the midpoint
DEPTH_SMOOTHING, DEPTH_PRIOR = 8.0, 1.0  # degrees and mag, as standard deviations
STRAYS = 1e-4  # the chance that a galaxy is listed although it is far too faint


def luminosity_function(magnitudes: np.ndarray, volume: float) -> list[float]:
    """Return the number density of galaxies in the bins of `MAGNITUDES`."""
    bins = np.rint((magnitudes - MAGNITUDES[0]) / MAGNITUDE_STEP).astype(int).clip(0)
    return (np.bincount(bins, minlength=len(MAGNITUDES))[: len(MAGNITUDES)] / volume).tolist()


def fit_selection(seen: ObservedGalaxies, luminosity: list[float], *, h: float, limit: float) -> Survey:
    """Fit the galaxies that passed the cuts, of which the one in M_B is `limit`.

    The likelihood is that of each galaxy's apparent magnitude given its distance, phi(m - mu) S(m) over
    its integral. The density at that distance cancels, so a local overdensity is not taken for selection.
    """
    error = float(np.sqrt(np.mean(seen.error**2)))
    zero_point = _zero_point(seen, error, luminosity, h, limit)
    luminosity = shifted(luminosity, zero_point)
    midpoint, width = _MagnitudeLikelihood(seen, error, luminosity, h, limit).best()
    return Survey(
        h=h,
        midpoint=midpoint,
        width=width,
        errors=_error_quantiles(seen),
        luminosity_function=luminosity,
        zero_point=zero_point,
    )


def fit_ceiling(observed: ObservedGalaxies, survey: Survey, targets: Targets, side: float) -> Survey:
    """Add the listed share of the brightest galaxies, which the magnitudes alone cannot tell from the density.

    A shell around the cube is taken to have the cosmic mean density or, if it has more galaxies, to be complete.
    """
    edges = np.linspace(*CEILING_SHELL, 31) * side
    seen = observed.selected(targets, 2 * edges[-1])
    completeness = Completeness(survey, targets.magnitude)((edges[1:] + edges[:-1]) / 2, seen.direction[:1])
    volumes = 4 / 3 * np.pi * np.diff(edges**3) * (1 - np.sin(np.radians(targets.latitude)))
    expected = share_brighter(targets.magnitude) @ survey.luminosity_function * (completeness @ volumes)
    found = np.sum((seen.distance > edges[0]) & (seen.distance < edges[-1]))
    return survey.model_copy(
        update={"ceiling": round(float(np.clip(found / expected, LOWEST_CEILING, 1)), 2)}
    )


def fit_depth(seen: ObservedGalaxies, survey: Survey, completeness: Completeness) -> float:
    """Return how much deeper than a survey without a parent these galaxies go. The density cancels here too."""
    depths = DEPTHS[np.abs(DEPTHS) <= 2, None]
    moduli = modulus(seen.distance, survey.h) - depths
    listed = selection_function(seen.magnitude + moduli, survey.midpoint, survey.width)
    shares = np.interp(moduli, completeness.moduli, completeness.shares)
    log_chance = np.log((listed + STRAYS) / (shares / survey.ceiling + STRAYS)).sum(axis=1)
    return float(softmax(log_chance - (depths[:, 0] / DEPTH_PRIOR) ** 2 / 2) @ depths[:, 0])


def shifted(luminosity: list[float], magnitudes: float) -> list[float]:
    """Return the luminosity function of galaxies that are fainter by so much."""
    return np.interp(MAGNITUDES - magnitudes, MAGNITUDES, luminosity, left=0).tolist()


def _zero_point(
    seen: ObservedGalaxies,
    error: float,
    luminosity: list[float],
    h: float,
    limit: float,
    deeper: np.ndarray | float = 0.0,
) -> float:
    """Return the shift of the luminosity function that fits best. Its knee tells that shift from the selection."""

    def cost(shift: float) -> float:
        cost_of = _MagnitudeLikelihood(seen, error, shifted(luminosity, shift), h, limit)
        midpoint, width = cost_of.best(deeper)
        return float(cost_of(midpoint + deeper, width).sum() + (shift / ZERO_POINT_PRIOR) ** 2 / 2)

    return round(float(minimize_scalar(cost, bounds=(-1, 1), options={"xatol": 0.02}).x), 2)


def fit_colours(
    seen: ObservedGalaxies, magnitude: np.ndarray, k_magnitude: np.ndarray, survey: Survey
) -> Survey:
    """Add the share of K magnitudes and their scale, from the luminous galaxies of a catalogue and of a box."""
    luminous = seen[
        (seen.magnitude < LUMINOUS) & (seen.magnitude + modulus(seen.distance, survey.h) < SURELY_IN_2MASS)
    ]
    colours = luminous.colour[np.isfinite(luminous.colour)]
    if len(colours) < FEWEST_COLOURS:
        return survey
    offset = np.median(colours) - np.median(
        (magnitude - k_magnitude)[magnitude + survey.zero_point < LUMINOUS]
    )
    return survey.model_copy(
        update={"k_share": round(len(colours) / len(luminous), 2), "colour_offset": round(float(offset), 2)}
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

    shift = _zero_point(seen, error, alone.luminosity_function, alone.h, limit, deeper[pixel])
    luminosity = shifted(alone.luminosity_function, shift)
    midpoint, width = _MagnitudeLikelihood(seen, error, luminosity, alone.h, limit).best(deeper[pixel])

    terms = measurement_terms(cost_of.apparent, seen.distance)

    def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = terms @ coefficients
        value = np.sum(np.logaddexp(0, odds) - odds * seen.measured) + 0.01 * coefficients @ coefficients
        return value, (expit(odds) - seen.measured) @ terms + 0.02 * coefficients

    measured = minimize(cost, np.zeros(terms.shape[1]), jac=True).x.round(3)
    parent = Parent(deeper=deeper.round(2).tolist(), measured=measured.tolist(), fastest=fastest)
    return alone.model_copy(
        update={
            "midpoint": midpoint,
            "width": width,
            "parent": parent,
            "ceiling": 1.0,
            "luminosity_function": luminosity,
            "zero_point": round(alone.zero_point + shift, 2),
        }
    )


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
        # The small floor keeps a wrong magnitude from deciding the zero point.
        self.rarity = -np.log(
            np.interp(seen.magnitude, MAGNITUDES, blur @ luminosity) + 1e-5 * self.luminosity.max()
        )

    def __call__(self, midpoint: np.ndarray | float, width: float) -> np.ndarray:
        limits = midpoint - self.moduli
        nodes = np.linspace(limits.min(), limits.max(), 200)
        total = selection_function(MAGNITUDES, nodes[:, None], width) @ self.luminosity
        chance = selection_function(self.apparent, midpoint, width)
        return np.interp(limits, nodes, np.log(total + 1e-300)) - np.log(chance + 1e-12) + self.rarity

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
