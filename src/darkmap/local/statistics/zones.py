"""The parts of the scored sphere by which every score is split."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from darkmap.fields.frames import off_plane

SHELLS = 5
DENSITY_EDGES = (0.5, 2.0)  # of a density smoothed by 2 Mpc/h


class Zones:
    """Sums values at fixed points: over all, by shell, outside and inside the mask, and by density."""

    def __init__(self, points: np.ndarray, side: float, latitude: float) -> None:
        radius = np.linalg.norm(points, axis=-1)
        shell = np.minimum((radius * (2 * SHELLS / side)).astype(int), SHELLS - 1)
        self.place = (2 * shell + ~off_plane(points / radius[:, None], latitude)) * (len(DENSITY_EDGES) + 1)

    def sums(self, density: np.ndarray, values: Sequence[np.ndarray | None]) -> np.ndarray:
        """Return a row for each of `values`, with a column for each of `zone_names`. None counts the points."""
        kind = self.place + (density > DENSITY_EDGES[0]) + (density > DENSITY_EDGES[1])
        shape = (SHELLS, 2, len(DENSITY_EDGES) + 1)
        table = np.array([np.bincount(kind, value, np.prod(shape)).reshape(shape) for value in values])
        margins = [table.sum(axes).reshape(len(values), -1) for axes in ((1, 2, 3), (2, 3), (1, 3), (1, 2))]
        return np.concatenate(margins, axis=1)


def zone_names(side: float) -> list[str]:
    """Return the names of the zones."""
    shells = [f"{low:g}-{high:g} Mpc/h" for low, high in pairwise(np.linspace(0, side / 2, SHELLS + 1))]
    low, high = DENSITY_EDGES
    densities = [f"density < {low:g}", f"density {low:g}-{high:g}", f"density > {high:g}"]
    return ["all", *shells, "open sky", "zone of avoidance", *densities]
