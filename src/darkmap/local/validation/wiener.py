"""The Wiener filter: the posterior mean of a Gaussian universe, given galaxy counts and radial velocities."""

import numba
import numpy as np
from scipy.linalg import inv, solve
from scipy.spatial.distance import cdist
from scipy.special import spherical_jn

from darkmap.fields.cubes import scatter, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.io.store import Stored
from darkmap.local.features.group_distances import DistanceEstimator, GroupedGalaxies
from darkmap.local.statistics.accuracy import SMOOTHING

NODES = 16  # cells a side, in which galaxies are counted and the fields are estimated
FLOW_SMOOTHING = 1.0  # Mpc/h, as the true flow has
STOCHASTICITY = 2.0  # the variance that non-linear clustering adds to a cell's galaxy contrast
OBSERVER_SPEED = 300.0  # km/s in each component
FEWEST_EXPECTED = 0.03  # galaxies, in a cell that is used
STEP = 0.05  # Mpc/h, of the tabulated correlations


class LinearTheory:
    """Correlations of the density contrast and the velocity, each smoothed by a Gaussian."""

    def __init__(self, spectrum: Stored, furthest: float) -> None:
        self.k, self.rate = spectrum["k"], HUBBLE * spectrum["growth_rate"]
        self.weights = spectrum["power"] * np.gradient(self.k) / (2 * np.pi**2)
        self.x = np.outer(np.arange(STEP / 100, furthest + STEP, STEP), self.k)
        self.j0, self.j1 = spherical_jn(0, self.x), spherical_jn(1, self.x)
        self.across, self.along = (
            self._table(kernel, FLOW_SMOOTHING, FLOW_SMOOTHING) * self.rate**2
            for kernel in (self.j1 / self.x, self.j0 - 2 * self.j1 / self.x)
        )

    def _table(self, kernel: np.ndarray, first: float, second: float) -> np.ndarray:
        return (kernel @ (self.weights * np.exp(-(self.k**2) * (first**2 + second**2) / 2))).astype(
            np.float32
        )

    def densities(self, first: np.ndarray, second: np.ndarray, scales: tuple[float, float]) -> np.ndarray:
        """Return <delta delta> between two sets of places."""
        return self._table(self.j0 * self.k**2, *scales)[np.rint(cdist(first, second) / STEP).astype(int)]

    def infall(self, scale: float) -> np.ndarray:
        """Return the table of <delta(0) v(r)> along r, which is negative."""
        return -self.rate * self._table(self.j1 * self.k, scale, FLOW_SMOOTHING)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _with_speeds(
    points: np.ndarray,
    places: np.ndarray,
    direction: np.ndarray,
    infall: np.ndarray,
    along: np.ndarray,
    across: np.ndarray,
) -> np.ndarray:
    """Return the covariance of delta and the velocity at `points` with the speeds along `direction` at `places`."""
    result = np.empty((4, len(points), len(places)), np.float32)
    for p in range(len(points)):
        for q in range(len(places)):
            x, y, z = places[q, 0] - points[p, 0], places[q, 1] - points[p, 1], places[q, 2] - points[p, 2]
            apart = np.sqrt(x * x + y * y + z * z) + 1e-9
            row, cosine = (
                int(apart / STEP + 0.5),
                (x * direction[q, 0] + y * direction[q, 1] + z * direction[q, 2]) / apart,
            )
            result[0, p, q] = infall[row] * cosine
            excess = (along[row] - across[row]) * cosine / apart
            for axis, offset in enumerate((x, y, z)):
                result[1 + axis, p, q] = (across[row] + OBSERVER_SPEED**2) * direction[
                    q, axis
                ] + excess * offset
    return result


class WienerFilter:
    """Galaxies are unbiased Poisson tracers, at the distances of their groups, under the survey's selection."""

    def __init__(self, spectrum: Stored, estimator: DistanceEstimator, density: float) -> None:
        """`density` is that of the galaxies that pass the cut, in each (Mpc/h)^3."""
        self.side = side = estimator.side
        self.theory, cell = LinearTheory(spectrum, 4 * side), side / NODES
        self.nodes = voxel_positions(NODES, side).reshape(-1, 3)
        fine = voxel_positions(4 * NODES, side)
        radius = np.linalg.norm(fine, axis=-1)
        outward = fine / radius[..., None]
        listed = off_plane(outward, estimator.targets.latitude) * estimator.completeness(radius, outward)
        expected = density * cell**3 * listed.reshape((NODES, 4) * 3).mean(axis=(1, 3, 5)).ravel()
        self.used = np.flatnonzero(
            (expected > FEWEST_EXPECTED) & (np.linalg.norm(self.nodes, axis=1) < 0.55 * side)
        )
        self.expected, cells, scale = expected[self.used], self.nodes[self.used], cell / np.sqrt(12)
        counted = self.theory.densities(cells, cells, (scale, scale)) + np.diag(
            1 / self.expected + STOCHASTICITY
        )
        self.precision = inv(counted, assume_a="pos").astype(np.float32)
        self.cell_infall, self.node_infall = self.theory.infall(scale), self.theory.infall(SMOOTHING)
        self.cells = cells
        self.flow_of_counts = np.stack(
            [
                self._with(cells, self.nodes, 0 * self.nodes + axis, self.cell_infall)[0].T
                for axis in np.eye(3)
            ]
        )
        self.density_of_counts = self.theory.densities(self.nodes, cells, (SMOOTHING, scale))

    def __call__(self, grouped: GroupedGalaxies) -> tuple[np.ndarray, np.ndarray]:
        """Return the density contrast, smoothed as it is scored, and the flow relative to the observer."""
        counts = np.zeros((NODES,) * 3, np.float32)
        scatter(counts, self.side, grouped.galaxies.position, np.ones(len(grouped.galaxies)), False)
        contrast = (counts.ravel()[self.used] / self.expected - 1).astype(np.float32)
        assert grouped.motions
        near = grouped.distance[grouped.motions.rows] < self.side
        rows, speed, variance = (column[near] for column in vars(grouped.motions).values())
        measured = grouped.position[rows], grouped.groups.direction[rows]
        crossed, own = (
            self._with(points, *measured, self.cell_infall) for points in (self.cells, measured[0])
        )
        # The counts' block of the covariance is the same for every catalogue, so the velocities are solved for first.
        explained = self.precision @ crossed[0]
        covariance = (
            np.einsum("ipq,pi->pq", own[1:], measured[1]) + np.diag(variance) - crossed[0].T @ explained
        )
        of_speeds = solve(covariance, speed - contrast @ explained, assume_a="pos").astype(np.float32)
        of_counts = self.precision @ contrast - explained @ of_speeds
        fields = self._with(self.nodes, *measured, self.node_infall) @ of_speeds
        density, flow = (
            fields[0] + self.density_of_counts @ of_counts,
            fields[1:] + self.flow_of_counts @ of_counts,
        )
        return density.reshape(counts.shape), np.ascontiguousarray(flow.T).reshape(*counts.shape, 3)

    def _with(
        self, points: np.ndarray, places: np.ndarray, direction: np.ndarray, infall: np.ndarray
    ) -> np.ndarray:
        return _with_speeds(points, places, direction, infall, self.theory.along, self.theory.across)
