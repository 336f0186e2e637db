"""The figures by which a run's fiducial model is judged, each beside its target."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from darkmap.local.plan import LINEAR_REGRESSION
from darkmap.local.statistics.zones import SHELLS

COVERED = ("voxels", "spheres", "sky_pixels")
COVERAGE_TOLERANCE = {68: 5.0, 95: 3.0}  # points
DECILE_TOLERANCE, POWER_TOLERANCE = 0.1, 0.2
ERROR_OVER_PAPER, ERROR_OVER_REGRESSION, REACH_OVER_PAPER = 0.5, 0.75, 1.5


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
    if posterior := ours.get("posterior"):
        for level, points in COVERAGE_TOLERANCE.items():
            for kind in COVERED:
                measure = f"coverage of {level}% intervals, {kind.replace('_', ' ')}, in each shell"
                yield (
                    measure,
                    posterior[f"coverage_{level}_{kind}"][: SHELLS + 1],
                    level - points,
                    level + points,
                )
        ratios = np.array(posterior["sample_power_ratio"])[
            np.array(posterior["k"]) <= posterior["half_nyquist"]
        ]
        yield (
            "P(k) of the samples over the truth's, to half Nyquist",
            ratios,
            1 - POWER_TOLERANCE,
            1 + POWER_TOLERANCE,
        )
    deciles = ours["decile_true_over_predicted"]
    yield (
        "true over predicted mean density, in each decile",
        deciles,
        1 - DECILE_TOLERANCE,
        1 + DECILE_TOLERANCE,
    )
    error = "squared error of the log of the smoothed density, over that of"
    yield (
        f"{error} the linear regression",
        ours["mse_log_smoothed"] / scores[LINEAR_REGRESSION]["mse_log_smoothed"],
        0,
        ERROR_OVER_REGRESSION,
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
