"""The paper's baseline: how often a false-discovery-rate test on peak counts tells one model from another."""

from pathlib import Path

import numpy as np
from scipy.special import erfc
from scipy.stats import false_discovery_control

from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.lensing.representations import Reduced
from darkmap.seeds import stream

FALSE_DISCOVERIES, SCALES, RESAMPLINGS = 0.05, 5, 200


def score_peak_counts(
    *, reduced: list[Path], threshold: float, seed: int, output: Path, provenance: Provenance
) -> None:
    """Write the matrix at the furthest redshift, from all maps, with errors from resampling the groups."""
    maps, rng = Reduced.open(reduced), stream(seed, "resampling")
    units = maps.units(np.ones(len(maps.groups), bool))
    furthest = len(maps.geometry.redshifts) - 1
    counts = maps.binned("peaks", [furthest], range(SCALES), units, np.array([threshold, np.inf]))[
        :, :, 0, :, 0
    ]
    members = [np.flatnonzero(maps.groups == group) for group in np.unique(maps.groups)]
    draws = rng.integers(len(members), size=(RESAMPLINGS, len(members)))
    trials = np.array(
        [confusion(counts[np.concatenate([members[group] for group in draw])]) for draw in draws]
    )
    matrix = confusion(counts)
    scores = {
        "accuracy": matrix.diagonal().mean(),
        "accuracy_error": trials.diagonal(0, 1, 2).mean(axis=1).std(),
        "confusion": matrix,
        "confusion_error": trials.std(axis=0),
    }
    content = {"classes": maps.classes, "noise": maps.noise, "scores": scores}
    write_document(output, content, provenance | {"simulation": maps.label})


def efficiency(counts: np.ndarray) -> np.ndarray:
    """Return the share of each model's maps that Benjamini-Hochberg rejects as maps of each reference model.

    `counts` has the shape (maps, models, scales), and the result (references, models, scales). The p-values are
    two-sided, of a normal distribution with the reference's mean and deviation.
    """
    mean, deviation = counts.mean(axis=0)[:, None], counts.std(axis=0, ddof=1)[:, None]
    p_values = erfc(np.abs(counts[:, None] - mean) / np.maximum(deviation, 0.5) / np.sqrt(2))
    return np.mean(false_discovery_control(p_values, axis=0) <= FALSE_DISCOVERIES, axis=0)


def confusion(counts: np.ndarray) -> np.ndarray:
    """Return 1 less the efficiency at the best scale, with 1 on the diagonal and each row scaled to add up to 1."""
    alike = 1 - efficiency(counts).max(axis=2)
    np.fill_diagonal(alike, 1)
    return alike / alike.sum(axis=1, keepdims=True)
