"""Tests of the outer level on the catalogue itself: withheld distances, known clusters, and the observer's motion."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.optimize import minimize_scalar
from scipy.special import ndtr

from darkmap.constants import LIGHT
from darkmap.fields.cubes import smooth, voxel_positions
from darkmap.fields.frames import angles, to_galactic
from darkmap.fields.redshifts import cosmological_redshift
from darkmap.io.catalog import USUAL_H, read_k_survey
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.local.maps.landmarks import cluster_positions
from darkmap.local.maps.outer_map import OuterInference
from darkmap.local.network.outer_model import mapped
from darkmap.local.outer.mocks import OUTLIER_FACTOR, OUTLIERS
from darkmap.local.outer.motion import predicted_motion
from darkmap.local.outer.posterior import posterior
from darkmap.local.outer.sight_lines import SightLines
from darkmap.local.statistics.intervals import LEVELS
from darkmap.local.validation.outer_scores import LINEAR_SCATTERS, linear_posterior
from darkmap.seeds import stream

FOLDS, FASTEST = 5, 10_000  # km/s
PRECISE = 1.5  # Mpc/h, the error of a distance
PEAK_SMOOTHING, LEAST_PEAK = 2.0, 5.0  # Mpc/h, and over the cosmic mean


def check_on_sky(*, model: Path, catalog: Path, output: Path, seed: int, provenance: Provenance) -> None:
    """Write the results. A mock has no named clusters."""
    table = read_k_survey(catalog)
    inference = OuterInference(model, table, table)
    motion = predicted_motion(
        inference.predictor.channels.reconstructor, inference.sample, inference.observer
    )
    content = {
        "withheld": withheld_distances(inference, stream(seed, "outer folds")),
        "motion": {
            "predicted": _described(motion),
            "known": _described(inference.observer),
            "error": inference.model.card.motion_error,
        },
        "clusters": {} if table.meta["mock"] else nearest_peaks(inference.prediction.density, inference.side),
    }
    write_document(output, content, inference.model.provenance | provenance | {"catalog": inference.name})


def withheld_distances(inference: OuterInference, rng: np.random.Generator) -> dict[str, Any]:
    """Return -2 ln L of the groups' moduli, each predicted from its redshift by a map that was made without it."""
    whole = inference.predictor.channels.reconstructor(inference.sample)
    groups, sample = whole.groups, whole.sample
    redshift, fold = cosmological_redshift(groups.by_redshift), rng.integers(FOLDS, size=len(groups.weight))
    tested, parts = (groups.weight > 0) & (LIGHT * redshift < FASTEST), []
    kept = (
        replace(
            sample,
            **{
                key: np.where(fold[whole.group] == one, np.nan, getattr(sample, key))
                for key in ("modulus", "error")
            },
        )
        for one in range(FOLDS)
    )
    for one, (_, found, fields) in enumerate(mapped(inference.predictor, kept)):
        lines = SightLines(fields, inference.model.card.tuning.sight)
        rows = np.flatnonzero(tested & (fold == one) & lines.holds(redshift))
        nodes = lines(groups.direction[rows], redshift[rows])
        linear = (
            linear_posterior(found, lines, groups.direction[rows], redshift[rows], nodes, scatter)[0]
            for scatter in LINEAR_SCATTERS
        )
        parts.append(
            (rows, np.log(nodes.centres.clip(0.05)), posterior(inference.model.weights, nodes)[0], *linear)
        )
    rows, log_distance, *chances = map(np.concatenate, zip(*parts))
    own, *others = (
        _deviance(chance, groups.log_measured[rows, None] - log_distance, groups.weight[rows, None])
        for chance in chances
    )
    best = int(np.argmin(np.sum(others, axis=1)))
    gain = others[best] - own
    # Only a precise distance tests the map's own error.
    weight, precise = (
        groups.weight[rows, None],
        groups.by_redshift[rows] ** 2 < PRECISE**2 * groups.weight[rows],
    )
    below = np.sum(
        chances[0] * ndtr(np.sqrt(weight) * (groups.log_measured[rows, None] - log_distance)), axis=1
    )[precise]
    return {
        "precise_groups": len(below),
        **{
            f"precise_{level}": 100 * np.sum(abs(below - 0.5) < level / 200) / max(len(below), 1)
            for level in LEVELS
        },
        "groups": len(rows),
        "gain": gain.sum(),
        "gain_error": gain.std() * np.sqrt(len(gain)),
        "linear_scatter": LINEAR_SCATTERS[best],
    }


def _deviance(chance: np.ndarray, excess: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Integrate each modulus over its distance's posterior, which removes Malmquist bias, at the best zero point."""

    def deviance(offset: float) -> np.ndarray:
        squares = weight * (excess - offset) ** 2
        density = (1 - OUTLIERS) * np.exp(-squares / 2) + OUTLIERS / OUTLIER_FACTOR * np.exp(
            -squares / (2 * OUTLIER_FACTOR**2)
        )
        return np.asarray(-2 * np.log(np.sum(chance * density, axis=1) + 1e-12))

    return deviance(minimize_scalar(lambda offset: deviance(offset).sum(), bounds=(-0.1, 0.1)).x)


def nearest_peaks(density: np.ndarray, side: float) -> dict[str, dict[str, float]]:
    """Return how far each named cluster is from a peak of the smoothed density, in Mpc/h, and that peak's height."""
    smoothed = smooth(density, PEAK_SMOOTHING * len(density) / side)
    peaks = (smoothed == maximum_filter(smoothed, 3)) & (smoothed >= min(LEAST_PEAK, smoothed.max()))
    places, found = voxel_positions(len(smoothed), side)[peaks], {}
    for name, position in cluster_positions(USUAL_H).items():
        apart = np.linalg.norm(places - position, axis=1)
        found[name] = {"apart": apart.min(), "density": smoothed[peaks][apart.argmin()]}
    return found


def _described(motion: np.ndarray) -> dict[str, Any]:
    glon, glat = angles(to_galactic(motion))
    return {"speed": np.linalg.norm(motion), "glon": glon, "glat": glat, "supergalactic": motion}
