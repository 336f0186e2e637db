"""The figures by which a run's fiducial model is judged, each beside its target."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from darkmap.local.plan import LINEAR_REGRESSION, SMOOTHED_COUNTS, WIENER_FILTER
from darkmap.local.statistics.intervals import KINDS, SUBSETS
from darkmap.local.statistics.zones import SHELLS

COVERAGE_TOLERANCE = {68: 5.0, 95: 3.0}  # points
DECILE_TOLERANCE, POWER_TOLERANCE = 0.1, 0.1
SHAPE_TOLERANCES = {"filament_share": 0.05, "voids": 0.15}
ERROR_OVER_PAPER, ERROR_OVER_BASELINES, REACH_OVER_PAPER = 0.5, 0.5, 1.5


def judge(scores: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return each measure's range, and the one allowed. `scores` are by method, all on the same cubes."""
    rows = []
    for measure, values, least, most in _measures(scores):
        values = np.array(values, float, ndmin=1)
        if len(values := values[np.isfinite(values)]):
            met = bool(values.min() >= least and values.max() <= most)
            rows.append(
                {
                    "measure": measure,
                    "range": [values.min(), values.max()],
                    "allowed": [least, most],
                    "met": met,
                }
            )
    return rows


def _measures(scores: Mapping[str, Mapping[str, Any]]) -> Iterator[tuple[str, Any, float, float]]:
    ours = scores["fiducial"]
    levels = {"": ours.get("posterior")} | {
        f", level {name}": found for name, found in ours.get("levels", {}).items()
    }
    for where, posterior in levels.items():
        for measure, values, least, most in _of_samples(posterior) if posterior else ():
            yield measure + where, values, least, most
    deciles = ours["decile_true_over_predicted"]
    yield (
        "true over predicted mean density, in each decile",
        deciles,
        1 - DECILE_TOLERANCE,
        1 + DECILE_TOLERANCE,
    )
    error = "squared error of the log of the smoothed density, over that of"
    yield (
        f"{error} the best baseline",
        ours["mse_log_smoothed"]
        / min(
            scores[name]["mse_log_smoothed"]
            for name in (LINEAR_REGRESSION, SMOOTHED_COUNTS, WIENER_FILTER)
            if name in scores
        ),
        0,
        ERROR_OVER_BASELINES,
    )
    for name, other in scores.items():
        if name != "fiducial" and (paper := other.get("rescaled")):
            yield (
                f"{error} {name}, rescaled",
                ours["mse_log_smoothed"] / paper["mse_log_smoothed"],
                0,
                ERROR_OVER_PAPER,
            )
            reaches = np.array([other["k_half"], paper["k_half"]], float)
            if reaches.max() > 0:
                reach = np.array(ours["k_half"], float) / reaches.max()
                yield f"k at which r(k) falls to 0.5, over that of {name}", reach, REACH_OVER_PAPER, np.inf


def _of_samples(posterior: Mapping[str, Any]) -> Iterator[tuple[str, Any, float, float]]:
    """An archive of format 1 lacks some of these scores."""
    subjects = {
        kind: f"{title.lower().replace('mpc', 'Mpc')}, in each shell" for kind, title in KINDS.items()
    } | SUBSETS
    for level, points in COVERAGE_TOLERANCE.items():
        for kind, subject in subjects.items():
            covered = posterior.get(f"coverage_{level}_{kind}", [])[: SHELLS + 1]
            yield f"coverage of {level}% intervals: {subject}", covered, level - points, level + points
    ratios = np.array(posterior["sample_power_ratio"])[np.array(posterior["k"]) <= posterior["half_nyquist"]]
    yield (
        "P(k) of the samples over the truth's, to half Nyquist",
        ratios,
        1 - POWER_TOLERANCE,
        1 + POWER_TOLERANCE,
    )
    for name, tolerance in SHAPE_TOLERANCES.items():
        true, drawn = np.array(posterior.get(name, [None] * 2), float)
        yield (
            f"{name.replace('_', ' ')} of the samples over the truth's",
            drawn / true,
            1 - tolerance,
            1 + tolerance,
        )
