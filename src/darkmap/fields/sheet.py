"""The dark-matter sheet (Abel, Hahn & Kaehler 2012), which gives a density without the particles' shot noise."""

import numba
import numpy as np

from darkmap.fields.assignment import FIXED_POINT, Scheme, deposit
from darkmap.fields.cubes import gather
from darkmap.fields.interpolation import mix, wrap
from darkmap.threads import each

SAMPLING = 0.7  # voxels between the points into which a particle is split
MOST_POINTS = 12  # along each edge of its cell
# Where the sheet has folded, neighbours on the lattice are far apart. None counts as further than this many
# local particle spacings, so haloes stay sharp.
REACH = 2.0
BATCH = 2**22  # particles that are split at once


def local_density(positions: np.ndarray, box: float) -> np.ndarray:
    """Return the density over the mean at each particle, in cells of one particle spacing."""
    counts = np.zeros(
        (round(np.cbrt(len(positions))),) * 3, np.int64
    )  # whose sums are the same on any threads
    deposit(counts, positions, box)
    grid = counts.astype(np.float32) / FIXED_POINT
    parts = np.array_split(positions, 64)
    return np.concatenate(each(lambda part: gather(grid[..., None], box, part - box / 2, True)[:, 0], parts))


def deposit_sheet(grid: np.ndarray, lattice: np.ndarray, box: float, scheme: Scheme, planes: range) -> None:
    """Add some planes of a lattice of positions to a grid, with each particle spread over its Lagrangian cell."""
    side, step = len(lattice), SAMPLING * box / len(grid)
    density = local_density(lattice.reshape(-1, 3), box).reshape((side,) * 3)
    # A lone particle measures its own mass, so that is left out.
    reach = (REACH * box / side / np.cbrt(np.maximum(density - 1, 0.02))).astype(np.float32)
    size = max(int(BATCH * min(step * side / box / 2, 1) ** 3 / side**2), 1)
    for first in range(0, len(planes), size):
        parts = each(lambda plane: _split(lattice, reach, plane, box, step), planes[first : first + size])
        points, masses = map(np.concatenate, zip(*parts))
        deposit(grid, points, box, scheme=scheme, masses=masses)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _split(
    lattice: np.ndarray, reach: np.ndarray, i: int, box: float, step: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return points that fill the cells of one plane evenly, and their masses."""
    side = len(lattice)
    offsets, counts = np.empty((side, side, 3, 3, 3, 3), np.float32), np.empty((side, side, 3), np.int64)
    total = 0
    for j in range(side):
        for k in range(side):
            near = offsets[j, k]
            _neighbours(lattice, i, j, k, np.float32(box), reach[i, j, k], near)
            edges = (
                _length(near[0, 1, 1]) + _length(near[2, 1, 1]),
                _length(near[1, 0, 1]) + _length(near[1, 2, 1]),
                _length(near[1, 1, 0]) + _length(near[1, 1, 2]),
            )
            for axis in range(3):
                counts[j, k, axis] = min(int(edges[axis] / 2 / step) + 1, MOST_POINTS)
            total += counts[j, k, 0] * counts[j, k, 1] * counts[j, k, 2]
    points, masses = np.empty((total, 3), np.float32), np.empty(total, np.float32)
    face, line, row = np.empty((3, 3, 3), np.float32), np.empty((3, 3), np.float32), 0
    for j in range(side):
        for k in range(side):
            near, (along_x, along_y, along_z) = offsets[j, k], counts[j, k]
            for a in range(along_x):
                towards, share = _place(a, along_x)
                for y in range(3):
                    for z in range(3):
                        for axis in range(3):
                            face[y, z, axis] = mix(near[1, y, z, axis], near[towards, y, z, axis], share)
                for b in range(along_y):
                    towards, share = _place(b, along_y)
                    for z in range(3):
                        for axis in range(3):
                            line[z, axis] = mix(face[1, z, axis], face[towards, z, axis], share)
                    for c in range(along_z):
                        towards, share = _place(c, along_z)
                        for axis in range(3):
                            points[row, axis] = lattice[i, j, k, axis] + mix(
                                line[1, axis], line[towards, axis], share
                            )
                        masses[row] = 1 / (along_x * along_y * along_z)
                        row += 1
    return points, masses


@numba.njit(inline="always")
def _neighbours(
    lattice: np.ndarray, i: int, j: int, k: int, box: np.float32, reach: np.float32, near: np.ndarray
) -> None:
    """Write the offsets of a particle's neighbours on the lattice."""
    side = len(lattice)
    for a in range(3):
        for b in range(3):
            for c in range(3):
                x, y, z = wrap(i + a - 1, side), wrap(j + b - 1, side), wrap(k + c - 1, side)
                square = np.float32(1e-12)
                for axis in range(3):
                    apart = lattice[x, y, z, axis] - lattice[i, j, k, axis]
                    near[a, b, c, axis] = apart = apart - box * np.rint(apart / box)
                    square += apart * apart
                limit = reach * reach * ((a != 1) + (b != 1) + (c != 1))
                if square > limit:
                    for axis in range(3):
                        near[a, b, c, axis] *= np.sqrt(limit / square)


@numba.njit(inline="always")
def _length(vector: np.ndarray) -> float:
    return np.sqrt(vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2)


@numba.njit(inline="always")
def _place(index: int, count: int) -> tuple[int, np.float32]:
    """Return the neighbour towards which a point lies, 0 or 2, and its share of the way there."""
    offset = (index + 0.5) / count - 0.5
    return 2 * (offset > 0), np.float32(abs(offset))
