"""Names on a map."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from darkmap.report.style import OUTLINE

SIZE = 7.0  # points
# Tried in turn: the offset of a name from its mark in points, and its alignment.
_PLACES = (((4, 3.0), "left"), ((-4, 3.0), "right"), ((4, -8.0), "left"), ((-4, -8.0), "right"))


def mark_groups(axes: Axes, places: Mapping[str, np.ndarray], width: float, size: float = SIZE) -> None:
    """Ring each place, and name it where no earlier name is. `width` is the panel's, in inches."""
    left, right = axes.get_xlim()
    points = 72 * width / (right - left)  # in one unit of the map
    # Start, end and baseline of what is already written, beginning with the marks.
    taken = [(x * points - 3, x * points + 3, y * points - size / 2) for x, y in places.values()]
    for name, (x, y) in places.items():
        length = 0.56 * size * len(name)
        for (dx, dy), alignment in _PLACES:
            dy *= size / SIZE
            start, level = x * points + dx - length * (alignment == "right"), y * points + dy
            free = all(
                abs(level - at) > 0.9 * size or start > end or start + length < begin
                for begin, end, at in taken
            )
            if free and left * points < start < right * points - length:
                taken.append((start, start + length, level))
                axes.plot(
                    x,
                    y,
                    "o",
                    color="white",
                    markerfacecolor="none",
                    markersize=4,
                    markeredgewidth=0.6,
                    path_effects=OUTLINE,
                )
                axes.annotate(
                    name,
                    (x, y),
                    (dx, dy),
                    textcoords="offset points",
                    ha=alignment,
                    size=size,
                    color="white",
                    path_effects=OUTLINE,
                )
                break
