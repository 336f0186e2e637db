"""Friends-of-friends haloes in a periodic box."""

import numba
import numpy as np

MOST_COLUMNS = 4096


def friends_of_friends(positions: np.ndarray, box: float, link: float, *, minimum: int) -> np.ndarray:
    """Return each particle's halo, numbered from the largest, or -1 outside haloes of `minimum` particles.

    Positions lie in [0, box). Particles are sorted by z within columns at least `link` wide, so that
    friends are found by sweeping neighbouring columns.
    """
    columns = min(int(box / link), MOST_COLUMNS)
    # Copies above the top face close the box along z.
    low = np.flatnonzero(positions[:, 2] < link)
    source = np.concatenate([np.arange(len(positions)), low])
    points = positions[source]
    points[len(positions) :, 2] += box
    x, y = (np.minimum((points[:, axis] * (columns / box)).astype(np.int32), columns - 1) for axis in (0, 1))
    column = x * columns + y
    order = np.argsort(column * (2.0 * box) + points[:, 2])
    starts = np.concatenate([[0], np.cumsum(np.bincount(column, minlength=columns**2))])
    roots = _link(points[order], source[order], starts, columns, box, link, len(positions))

    sizes = np.bincount(roots, minlength=len(positions))
    kept = np.flatnonzero(sizes >= minimum)
    halo_of_root = np.full(len(positions), -1, np.int32)
    halo_of_root[kept[np.argsort(-sizes[kept], kind="stable")]] = np.arange(len(kept))
    return halo_of_root[roots]


@numba.njit(inline="always")
def _root(parent: np.ndarray, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@numba.njit(cache=True, nogil=True)
def _link(
    points: np.ndarray,
    source: np.ndarray,
    starts: np.ndarray,
    columns: int,
    box: float,
    link: float,
    count: int,
) -> np.ndarray:
    parent = np.arange(count)
    for column in range(columns**2):
        for step_x, step_y in ((0, 0), (0, 1), (1, -1), (1, 0), (1, 1)):
            x, y = column // columns + step_x, column % columns + step_y
            other = x % columns * columns + y % columns
            shift_x, shift_y = x // columns * box, y // columns * box
            lowest, end = starts[other], starts[other + 1]
            for p in range(starts[column], starts[column + 1]):
                if other == column:
                    lowest = p + 1
                while lowest < end and points[lowest, 2] < points[p, 2] - link:
                    lowest += 1
                for q in range(lowest, end):
                    dz = points[q, 2] - points[p, 2]
                    if dz > link:
                        break
                    dx, dy = points[q, 0] + shift_x - points[p, 0], points[q, 1] + shift_y - points[p, 1]
                    if dx * dx + dy * dy + dz * dz <= link * link:
                        one, two = _root(parent, source[p]), _root(parent, source[q])
                        parent[max(one, two)] = min(one, two)
    for item in range(count):
        parent[item] = _root(parent, item)
    return parent
