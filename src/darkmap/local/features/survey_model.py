"""The stage that fits a catalogue's selection function. A parent's fit needs the distances of its groups."""

import logging
from functools import partial
from pathlib import Path

import numpy as np

from darkmap.io.catalog import read_catalog
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, write_document
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.settings import SurveyRange, Targets, Variations
from darkmap.local.survey.observed import LOG_PER_MAGNITUDE, ObservedGalaxies
from darkmap.local.survey.selection_fit import (
    fit_ceiling,
    fit_colours,
    fit_parent,
    fit_selection,
    luminosity_function,
    require_enough,
)
from darkmap.local.survey.selection_function import DEPTH_PIXELS, Parent, Survey
from darkmap.local.tuning import Tuning

FEWEST_FOR_OFFSET = 50  # galaxies

log = logging.getLogger(__name__)


def with_parent(observed: ObservedGalaxies, alone: Survey, targets: Targets, side: float) -> Survey:
    """Extend the fit to the galaxies with a distance, `alone`, by that to the parent catalogue."""
    redshifts = observed.velocity[observed.complete(redshifts=True) & ~observed.measured]
    fastest = round(float(np.quantile(redshifts, 0.97)))  # members of groups straggle beyond a stated limit
    parent = Parent(deeper=[0.0] * len(DEPTH_PIXELS), measured=[], fastest=fastest)
    complete = alone.model_copy(update={"midpoint": 30.0, "ceiling": 1.0, "parent": parent})
    grouped = DistanceEstimator(complete, targets, side, Tuning())(observed)
    error = np.median(grouped.error[grouped.group] / grouped.galaxies.distance) / LOG_PER_MAGNITUDE
    return fit_parent(grouped.galaxies, float(error), alone, limit=targets.magnitude, fastest=fastest)


def magnitude_offset(observed: ObservedGalaxies, survey: Survey, targets: Targets, side: float) -> float:
    """Return how much fainter a catalogue's magnitudes are than those to which a survey was fitted."""
    if len(seen := observed.selected(targets, side)) < FEWEST_FOR_OFFSET:
        return 0.0
    fitted = fit_selection(seen, survey.luminosity_function, h=survey.h, limit=targets.magnitude)
    parent = (
        survey.parent and (observed.complete(redshifts=True) & ~observed.measured).sum() > FEWEST_FOR_OFFSET
    )
    return (with_parent(observed, fitted, targets, side) if parent else fitted).zero_point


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
    variations: Variations | None = None,
    survey_range: SurveyRange | None = None,
) -> None:
    """Write the survey model of a catalogue or, without one, that of Cosmicflows-3, with `redshifts` if asked."""
    box = read_arrays(galaxies)
    luminosity = luminosity_function(box["magnitude"][box["genuine"]], box["box"] ** 3)
    survey, alone = (Survey.like_cf3(luminosity, redshifts=parent) for parent in (redshifts, False))
    name = "Cosmicflows-3" + " with redshifts" * redshifts
    if catalog:
        table, targets = read_catalog(catalog), targets or Targets()
        name = table.meta["name"]
        observed = ObservedGalaxies.from_catalog(table, h)
        seen = observed.selected(targets, side)
        require_enough(seen, name)
        fitted = fit_selection(seen, luminosity, h=h, limit=targets.magnitude)
        coloured = partial(fit_colours, seen, box["magnitude"], box["k_magnitude"])
        alone = coloured(fit_ceiling(observed, fitted, targets, side))
        survey = coloured(with_parent(observed, fitted, targets, side)) if table.meta["redshifts"] else alone
    varied = {"variations": variations, "range": survey_range}
    without = {"alone": alone.model_copy(update=varied)} if survey_range and survey.parent else {}
    survey = survey.model_copy(update=varied | without)
    log.info("%s: half complete at B = %.2f, over a width of %.2f mag", name, survey.midpoint, survey.width)
    log.info(
        "B is %+.2f mag from the simulation's scale, and %.0f%% have K",
        survey.zero_point,
        100 * survey.k_share,
    )
    labels = {"catalog": name, "simulation": box.provenance["simulation"]}
    write_document(output, {"survey": survey.plain()}, provenance | labels)
