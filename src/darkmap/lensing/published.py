"""What Peel et al. (2019) report for the DUSTGRAIN-pathfinder maps, by classifier and noise level."""

from collections.abc import Sequence
from typing import Any

from darkmap.lensing.recipes import MODELS
from darkmap.lensing.settings import PEAK_COUNTS

# The share of each model's maps that are named rightly. The first row is from the authors' published code.
DIAGONALS: dict[tuple[str, float], tuple[float | None, ...]] = {
    ("paper", 0): (1.0, 0.86, 0.8, 0.96),
    ("paper_furthest", 0): (0.98, None, None, 0.9),
    ("paper_furthest", 0.35): (0.79, None, None, None),
    ("paper_spectrum", 0): (0.99, None, None, None),
    (PEAK_COUNTS, 0): (1.0, None, None, None),
    (PEAK_COUNTS, 0.7): (0.25,) * 4,
}
ACCURACIES = {("paper", 0.0): 0.92, ("paper", 0.7): 0.48, (PEAK_COUNTS, 0.7): 0.25}


def published(name: str, noise: float, classes: Sequence[str]) -> dict[str, Any]:
    """Return the `accuracy` and `diagonal` that the paper gives, if the classes are its own."""
    same = list(classes) == list(MODELS)
    return {
        "accuracy": ACCURACIES.get((name, noise)) if same else None,
        "diagonal": (DIAGONALS.get((name, noise)) if same else None) or (None,) * len(classes),
    }
