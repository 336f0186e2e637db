"""Fitting the survey model to a catalogue, without using how many galaxies lie at each distance."""

import logging
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, write_document
from darkmap.local.settings import Targets
from darkmap.local.sightings import Sightings, modulus
from darkmap.local.survey import (
    ERROR_EDGES,
    ERROR_QUANTILES,
    MAGNITUDE_STEP,
    MAGNITUDES,
    Survey,
    logistic,
    share_brighter,
)

FEWEST_GALAXIES = 50
# In a uniform universe, more galaxies scatter in from beyond than from nearer: by this times sigma^2.
MALMQUIST = 0.6 * np.log(10)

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
    sigma = max(float(np.sqrt(np.mean(seen.error**2))), MAGNITUDE_STEP / 10)
    blur = np.exp(-0.5 * ((MAGNITUDES[:, None] - MAGNITUDES - MALMQUIST * sigma**2) / sigma) ** 2)
    measured = blur @ luminosity * share_brighter(limit)
    moduli = modulus(seen.distance, h)
    nodes = np.linspace(moduli.min(), moduli.max(), 200)

    def cost(parameters: np.ndarray) -> float:
        total = logistic(MAGNITUDES + nodes[:, None], *parameters) @ measured
        chance = logistic(seen.magnitude + moduli, *parameters)
        return float(np.sum(np.interp(moduli, nodes, np.log(total + 1e-300)) - np.log(chance + 1e-12)))

    start = [np.median(seen.magnitude + moduli), 1.0]
    best = minimize(cost, start, method="Nelder-Mead", bounds=[(5, 30), (0.05, 3)], options={"xatol": 1e-4})
    midpoint, width = best.x.round(3).tolist()
    return Survey(
        h=h, midpoint=midpoint, width=width, errors=_error_quantiles(seen), luminosity_function=luminosity
    )


def _error_quantiles(seen: Sightings) -> list[list[float]]:
    ranges = np.digitize(seen.distance, ERROR_EDGES)
    quantiles = []
    for index in range(len(ERROR_EDGES) + 1):
        errors = seen.error[ranges == index]
        pool = errors if len(errors) >= len(ERROR_QUANTILES) else seen.error
        quantiles.append(np.quantile(pool, ERROR_QUANTILES, method="nearest").tolist())
    return quantiles


def model_survey(
    *,
    galaxies: Path,
    output: Path,
    provenance: Provenance,
    catalog: Path | None = None,
    h: float = 0.75,
    side: float = 40.0,
    targets: Targets | None = None,
) -> None:
    """Write the survey model of a catalogue or, without one, that of Cosmicflows-3."""
    box = read_arrays(galaxies)
    luminosity = luminosity_function(box["magnitude"][box["genuine"]], box["box"] ** 3)
    survey, name = Survey.like_cf3(luminosity), "Cosmicflows-3"
    if catalog:
        table, targets = read_catalog(catalog), targets or Targets()
        name = table.meta["name"]
        seen = Sightings.from_catalog(table, h).selected(targets, side)
        if len(seen) < FEWEST_GALAXIES:
            raise InputError(
                f"{name} keeps {len(seen)} galaxies after the cuts, and fitting its selection needs "
                f"{FEWEST_GALAXIES}. Use a fuller catalogue or a larger cube.side."
            )
        survey = fit_survey(seen, luminosity, h=h, limit=targets.magnitude)
    log.info("%s: half complete at B = %.2f, over a width of %.2f mag", name, survey.midpoint, survey.width)
    labels = {"catalog": name, "simulation": box.provenance["simulation"]}
    write_document(output, {"survey": survey.plain()}, provenance | labels)
