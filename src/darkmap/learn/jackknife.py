"""Sums over test samples, kept by independent region, so that any statistic of them has a jackknife error."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Sums = Mapping[str, np.ndarray]


class Jackknife:
    """Samples of one region or simulation are correlated, so whole ones are left out in turn."""

    def __init__(self) -> None:
        self.sums: dict[int, dict[str, np.ndarray]] = defaultdict(dict)

    def add(self, region: int, **values: ArrayLike) -> None:
        """Add one sample's values."""
        for name, value in values.items():
            self.sums[region][name] = self.sums[region].get(name, 0) + np.asarray(value, float)

    def report(self, statistics: Callable[[Sums], Mapping[str, Any]]) -> dict[str, Any]:
        """Return the statistics of the total, and each one's standard error as NAME_error."""
        parts = list(self.sums.values())
        total = {name: np.sum([part[name] for part in parts], axis=0) for name in parts[0]}
        with np.errstate(divide="ignore", invalid="ignore"):
            values = dict(statistics(total))
            trials = [statistics({name: total[name] - part[name] for name in total}) for part in parts]
            for name in list(values):
                spread = np.std([trial[name] for trial in trials], axis=0)
                values[f"{name}_error"] = spread * (np.sqrt(len(parts) - 1) or np.nan)
        return values
