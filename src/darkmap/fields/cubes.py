"""Cubes centred on an observer. They are indexed [x, y, z], and the observer is at a voxel corner."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations, product

import numba
import numpy as np
from scipy import sparse

from darkmap.fields.interpolation import straddle

PLANES = ((0, 1), (2, 1), (0, 2))  # the horizontal and the vertical axis of each slice


@dataclass(frozen=True)
class Symmetry:
    """New axis i is old axis `axes[i]`, times `signs[i]`."""

    axes: tuple[int, ...]
    signs: tuple[int, ...]

    def of_vectors(self, vectors: np.ndarray) -> np.ndarray:
        """Transform vectors of shape (N, 3)."""
        return vectors[:, self.axes] * np.array(self.signs, vectors.dtype)

    def inverse(self) -> Symmetry:
        """Return the symmetry that undoes this one."""
        axes = tuple(self.axes.index(axis) for axis in range(3))
        return Symmetry(axes, tuple(self.signs[axis] for axis in axes))

    def of_cube(self, cube: np.ndarray) -> np.ndarray:
        """Return a transformed view of a cube. Any further axis holds scalar channels."""
        return cube.transpose(*self.axes, *range(3, cube.ndim))[
            tuple(slice(None, None, sign) for sign in self.signs)
        ]


# The identity is first, and the first 24 are the three cyclic orders with their eight flips.
SYMMETRIES = tuple(
    Symmetry(axes, signs)
    for axes in sorted(permutations(range(3)), key=lambda order: (order[1] - order[0]) % 3)
    for signs in product((1, -1), repeat=3)
)


def reflected(cube: np.ndarray, signs: tuple[int, ...], *, vectors: bool = False) -> np.ndarray:
    """Return a copy of a cube with channels, reversed along each axis of sign -1. The first three may be a vector."""
    factors, result = np.ones(cube.shape[-1], cube.dtype), np.empty(cube.shape, cube.dtype)
    factors[: 3 * vectors] = signs[: 3 * vectors]
    rows = (len(cube), len(cube), -1)
    _reflect(np.ascontiguousarray(cube).reshape(rows), signs, tuple(factors), result.reshape(rows))
    return result


@numba.njit(cache=True, nogil=True)
def _reflect(rows: np.ndarray, signs: tuple[int, ...], factors: tuple[float, ...], out: np.ndarray) -> None:
    """The tuple fixes the number of channels, so that their loop is unrolled."""
    last, channels = len(rows) - 1, len(factors)
    for i in range(len(rows)):
        for j in range(len(rows)):
            source, target = rows[i if signs[0] > 0 else last - i, j if signs[1] > 0 else last - j], out[i, j]
            for k in range(len(rows)):
                first = (k if signs[2] > 0 else last - k) * channels
                for channel in range(channels):
                    target[np.uint64(k * channels + channel)] = (
                        factors[channel] * source[np.uint64(first + channel)]
                    )


def voxel_centres(cells: int, side: float) -> np.ndarray:
    """Return the coordinates of the voxel centres along one axis."""
    return (np.arange(cells) + 0.5 - cells / 2) * (side / cells)


def voxel_positions(cells: int, side: float) -> np.ndarray:
    """Return the centres of all voxels, with shape (cells, cells, cells, 3)."""
    return np.stack(np.meshgrid(*[voxel_centres(cells, side)] * 3, indexing="ij"), axis=-1)


def voxel_radii(cells: int, side: float) -> np.ndarray:
    """Return each voxel's distance from the observer."""
    x, y, z = np.ix_(*[voxel_centres(cells, side)] * 3)
    return np.sqrt(x**2 + y**2 + z**2)


def periodic_cube(grid: np.ndarray, corner: np.ndarray, cells: int) -> np.ndarray:
    """Cut the cube centred on the grid corner with these integer coordinates."""
    x, y, z = ((index + np.arange(cells) - cells // 2) % len(grid) for index in corner)
    if z[0] < z[-1]:
        return grid[x[:, None], y, z[0] : z[-1] + 1]
    return np.concatenate([grid[x[:, None], y, z[0] :], grid[x[:, None], y, : z[-1] + 1]], axis=2)


def slab(cube: np.ndarray, side: float, plane: tuple[int, int], thickness: float) -> np.ndarray:
    """Return the mean through the central slab, indexed [plane[1], plane[0]] as an image is."""
    edges = np.linspace(-side / 2, side / 2, len(cube) + 1).clip(-thickness / 2, thickness / 2)
    return np.average(cube.transpose(plane[1], plane[0], 3 - sum(plane)), axis=2, weights=np.diff(edges))


def smooth(cubes: np.ndarray, sigma: float, *, norm: int = 1) -> np.ndarray:
    """Smooth the last three axes by a Gaussian of `sigma` voxels, averaging only over voxels of the cube.

    A `norm` of 1 keeps a constant, and one of 2 keeps the variance of white noise.
    """
    cells = cubes.shape[-1]
    index = np.arange(cells, dtype=np.float32)
    weights = np.exp(-0.5 * ((index[:, None] - index) / np.float32(sigma)) ** 2)
    weights[weights < 1e-7] = 0  # denormal products are slow
    weights /= np.linalg.norm(weights, norm, axis=1, keepdims=True)
    result = weights @ (cubes @ weights.T)
    return (weights @ result.reshape(-1, cells, cells**2)).reshape(cubes.shape)


def sphere_weights(cells: int, side: float, centres: np.ndarray, radius: float) -> sparse.csr_array:
    """Return the matrix that takes a flattened cube to its mean in each sphere. Voxels on a surface count in part."""
    axis, voxel = voxel_centres(cells, side), side / cells
    radius = max(radius, voxel / 2)
    rows = []
    for centre in centres:
        i, j, k = np.ix_(*(np.flatnonzero(np.abs(axis - middle) < radius + voxel / 2) for middle in centre))
        apart = np.sqrt((axis[i] - centre[0]) ** 2 + (axis[j] - centre[1]) ** 2 + (axis[k] - centre[2]) ** 2)
        weights = np.minimum((radius - apart) / voxel + 0.5, 1)
        rows.append(
            (((i * cells + j) * cells + k)[weights > 0], weights[weights > 0] / weights[weights > 0].sum())
        )
    columns, values = map(np.concatenate, zip(*rows))
    starts = np.cumsum([0, *(len(row[0]) for row in rows)])
    return sparse.csr_array((values.astype(np.float32), columns, starts), (len(centres), cells**3))


@numba.njit(cache=True, nogil=True)
def periodic_neighbours(
    positions: np.ndarray, origin: np.ndarray, box: float, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and offsets of every periodic image within `reach` of `origin` along each axis."""
    copies = int(np.ceil(2 * reach / box))
    rows = np.empty(len(positions) * copies**3, np.int64)
    offsets = np.empty((len(rows), 3), np.float32)
    start = (origin - reach) % box
    count = 0
    for row in range(len(positions)):
        x = _lowest_image(positions[row, 0] - start[0], box) - reach
        while x < reach:
            y = _lowest_image(positions[row, 1] - start[1], box) - reach
            while y < reach:
                z = _lowest_image(positions[row, 2] - start[2], box) - reach
                while z < reach and count < len(rows):
                    rows[count] = row
                    offsets[count, 0], offsets[count, 1], offsets[count, 2] = x, y, z
                    count += 1
                    z += box
                y += box
            x += box
    return rows[:count], offsets[:count]


@numba.njit(inline="always")
def _lowest_image(offset: float, box: float) -> float:
    return offset + box * (offset < 0)


@numba.njit(cache=True, nogil=True, fastmath=True)
def gather(cube: np.ndarray, side: float, points: np.ndarray, periodic: bool = False) -> np.ndarray:
    """Interpolate a cube of shape (n, n, n, channels) linearly. Beyond its outer voxels it is constant, or wraps."""
    cells = len(cube)
    values = np.zeros((len(points), cube.shape[3]), np.float32)
    for p in range(len(points)):
        xs = _corners(points[p, 0] / side, cells, periodic)
        ys = _corners(points[p, 1] / side, cells, periodic)
        zs = _corners(points[p, 2] / side, cells, periodic)
        for i, x in xs:
            for j, y in ys:
                for k, z in zs:
                    for channel in range(cube.shape[3]):
                        values[p, channel] += x * y * z * cube[i, j, k, channel]
    return values


@numba.njit(inline="always")
def _corners(offset: float, cells: int, periodic: bool) -> tuple[tuple[int, float], tuple[int, float]]:
    """Return the two voxels around an offset from the centre, in sides, each with its weight."""
    coordinate = (offset + 0.5) * cells
    first, second, share = straddle(coordinate if periodic else min(max(coordinate, 0.5), cells - 0.5), cells)
    return (first, 1 - share), (second, share)


@numba.njit(cache=True, nogil=True)
def scatter(cube: np.ndarray, side: float, points: np.ndarray, weights: np.ndarray, cic: bool) -> None:
    """Add weights to a cube in place, by cloud in cell or nearest grid point. What falls outside is lost."""
    cells = len(cube)
    span = 2 if cic else 1
    scale, shift = cells / side, cells / 2 - (0.5 if cic else 0.0)
    for p in range(len(points)):
        x, y, z = points[p, 0] * scale + shift, points[p, 1] * scale + shift, points[p, 2] * scale + shift
        i0, j0, k0 = int(np.floor(x)), int(np.floor(y)), int(np.floor(z))
        for i in range(max(i0, 0), min(i0 + span, cells)):
            for j in range(max(j0, 0), min(j0 + span, cells)):
                for k in range(max(k0, 0), min(k0 + span, cells)):
                    share = (1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k)) if cic else 1.0
                    cube[i, j, k] += weights[p] * share


def assigned(
    cells: int, side: float, points: np.ndarray, weights: np.ndarray, cic: bool = True
) -> np.ndarray:
    """Return a new cube of the weights that `scatter` adds."""
    cube = np.zeros((cells,) * 3, np.float32)
    scatter(cube, side, points, weights, cic)
    return cube


def convergence(components: Iterable[np.ndarray]) -> np.ndarray:
    """Return minus the divergence, per voxel, of the vector field with these three components."""
    return -np.sum([np.gradient(cube, axis=axis) for axis, cube in enumerate(components)], axis=0)


def inward_weight(reach: np.ndarray, side: float, width: float) -> np.ndarray:
    """Return a weight that rises smoothly from 0 at a cube's faces to 1 at `width` within them.

    `reach` is each point's largest absolute coordinate.
    """
    depth = np.clip((side / 2 - reach) / width, 0, 1)
    return np.asarray(depth**2 * (3 - 2 * depth))


def embedded(outer: np.ndarray, side: float, inner: np.ndarray, inner_side: float) -> np.ndarray:
    """Return a cube whose centre holds the means of a finer cube. Any fourth axis holds channels."""
    large, small = (
        np.linspace(-length / 2, length / 2, len(cube) + 1)
        for cube, length in ((outer, side), (inner, inner_side))
    )
    overlap = (
        (np.minimum(large[1:, None], small[1:]) - np.maximum(large[:-1, None], small[:-1])).clip(0)
        * len(outer)
        / side
    )
    covered = np.einsum("a,b,c->abc", *[overlap.sum(axis=1)] * 3).reshape(
        *outer.shape[:3], *[1] * (outer.ndim - 3)
    )
    means = np.einsum("ai,bj,ck,ijk...->abc...", overlap, overlap, overlap, inner, optimize=True)
    return np.asarray((1 - covered).clip(0) * outer + means, outer.dtype)
