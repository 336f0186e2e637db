"""Whether posterior samples are distributed as the truth is."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from darkmap.fields.cubes import convergence, gather, smooth, sphere_weights, voxel_positions
from darkmap.fields.logarithms import log10
from darkmap.fields.shells import column_densities, sight_lines
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.local.features.group_distances import GroupedGalaxies
from darkmap.local.settings import Scope
from darkmap.local.statistics.accuracy import SMOOTHING, Accuracy
from darkmap.local.statistics.group_masses import around_groups
from darkmap.local.statistics.intervals import KINDS, LEVELS, SUBSETS, sample_mean, share_covered
from darkmap.local.statistics.morphology import web_shape
from darkmap.local.statistics.zones import SHELLS, Zones
from darkmap.threads import each

SPHERE_RADIUS = 2.0  # Mpc/h
NSIDE = 16  # a finer map has the same sight lines, only more of them
SPECTRUM_SAMPLES = 8  # of each cube, for the spectra and the one-point distribution
SHAPE_SAMPLES = 2
DENSEST = 10.0
GROUP_RADIUS, MASSIVE, MEAN_DENSITY = 1.0, 1e13, 8.57e10  # Mpc/h, Msun/h, and Msun/h in each (Mpc/h)^3
RICH = 2.0  # the rough mass, in 1e12 Msun/h, below which no group is weighed
FLOW_SMOOTHING = 1.0  # Mpc/h
LOG_EDGES = np.linspace(-1.5, 3.5, 21)  # of log10(density)
MASS_EDGES = np.linspace(-1.25, 2.25, 8)  # of log10 of a sphere's predicted density
NEAREST_SHELL = 0.7  # Mpc/h
INTEGRALS = ("decay_pixels", "annihilation_pixels")  # through all shells, so they have only the first zone


class PosteriorScores:
    """Coverage, spectra, the one-point distribution and mass recovery, within the inscribed sphere."""

    def __init__(self, scope: Scope, side: float) -> None:
        self.accuracy, self.jackknife, self.side = Accuracy(scope, side), Jackknife(), side
        cells = scope.cube.cells

        def inside(cells: int, radius: float) -> tuple[np.ndarray, np.ndarray]:
            points = voxel_positions(cells, side).reshape(-1, 3)
            rows = np.flatnonzero(np.linalg.norm(points, axis=1) < radius)
            return rows, points[rows]

        centres = inside(min(cells, 16), side / 2)[1]
        centres = centres[np.abs(centres).max(axis=1) <= side / 2 - SPHERE_RADIUS]
        self.spheres = sphere_weights(cells, side, centres, SPHERE_RADIUS)
        self.edges = np.linspace(0, side / 2, SHELLS + 1).clip(min(NEAREST_SHELL, side / 4 / SHELLS))
        pixels = np.reshape(
            (self.edges[1:] + self.edges[:-1])[:, None, None] / 2 * sight_lines(NSIDE), (-1, 3)
        )
        self.flow_voxels, flow_points = inside(cells // 2, side / 2)
        position = voxel_positions(cells // 2, side)
        self.outward = (position / np.linalg.norm(position, axis=-1, keepdims=True)).astype(np.float32)
        self.points = {
            "voxels": inside(cells, side / 2)[1],
            "spheres": centres,
            "sky_pixels": pixels,
            "radial_velocities": flow_points,
        }
        self.zones = {
            name: Zones(points, side, scope.targets.latitude) for name, points in self.points.items()
        }

    def measure(
        self,
        densities: np.ndarray,
        flows: np.ndarray,
        zoning: tuple[np.ndarray, float],
        grouped: GroupedGalaxies,
    ) -> dict[str, np.ndarray]:
        """Return one cube's sums for `jackknife`.

        The truth comes before the samples. `zoning` is an expected density and its side.
        """
        mean, radial = (
            sample_mean(densities[1:]),
            np.einsum("s...i,...i->s...", flows, self.outward).reshape(len(flows), -1),
        )
        accuracy, flat = self.accuracy, densities.reshape(len(densities), -1)
        values = {
            "voxels": np.maximum(flat.take(accuracy.sphere, axis=1), np.float32(accuracy.floor)),
            "spheres": self.in_spheres(densities),
            "sky_pixels": column_densities(densities, self.side, self.edges, NSIDE),
            "radial_velocities": radial.take(self.flow_voxels, axis=1),
        }
        # In zones of the true density, even a perfect posterior would look biased.
        surroundings = smooth(zoning[0], SMOOTHING * len(zoning[0]) / zoning[1])[..., None]
        nearby = {name: gather(surroundings, zoning[1], points)[:, 0] for name, points in self.points.items()}
        sums = {}
        for name, rows in values.items():
            covered = share_covered(rows[0].ravel(), rows[1:].reshape(len(rows) - 1, -1))
            sums[name] = self.zones[name].sums(nearby[name], [None, *covered])
        squared = column_densities(densities**2, self.side, self.edges, NSIDE)
        width = values["radial_velocities"][1:].std(axis=0)
        subsets = {
            name: np.diff(self.edges) @ columns
            for name, columns in zip(INTEGRALS, (values["sky_pixels"], squared))
        }
        subsets |= {
            "densest_spheres": values["spheres"][:, self.spheres @ mean.ravel() > DENSEST],
            "groups": self._groups(densities, grouped),
            "narrowest_velocities": values["radial_velocities"][:, width < np.quantile(width, 0.2)],
            "velocity_components": flows.reshape(len(flows), -1, 3)[:, self.flow_voxels].reshape(
                len(flows), -1
            ),
            "corner_velocities": np.delete(radial, self.flow_voxels, axis=1),
        }
        for name, rows in subsets.items():
            sums[name] = np.array(
                [[rows.shape[1]], *([part.sum()] for part in share_covered(rows[0], rows[1:]))]
            )
        true_flow, mean_flow = (
            flow.reshape(-1, 3)[self.flow_voxels] for flow in (flows[0], sample_mean(flows[1:]))
        )
        squares = (np.mean(vectors**2, axis=1) for vectors in (mean_flow - true_flow, true_flow))
        sums["flow"] = self.zones["radial_velocities"].sums(nearby["radial_velocities"], [None, *squares])
        shapes = np.array(each(web_shape, densities[: SHAPE_SAMPLES + 1]))
        sums["shapes"] = np.array([shapes[0], shapes[1:].mean(axis=0), (1, 1)])
        sums["infall"] = self._infall(densities, flows)
        true, expected = values["spheres"][0], self.spheres @ mean.ravel()
        scatter = log10(np.maximum(true, accuracy.floor) / np.median(values["spheres"][1:], axis=0)) ** 2
        sums["mass"] = self.zones["spheres"].sums(nearby["spheres"], [true, expected, scatter])
        bins = np.digitize(log10(expected), MASS_EDGES[1:-1])
        weights = (None, true, expected, scatter, *share_covered(true, values["spheres"][1:]))
        sums["by_mass"] = np.array([np.bincount(bins, weight, len(MASS_EDGES) - 1) for weight in weights])

        some = slice(SPECTRUM_SAMPLES + 1)
        modes = each(lambda cube: accuracy.spectra.modes(cube - 1), (*densities[some], mean))
        power = np.array([accuracy.spectra.power(one, one) for one in modes])
        sums["power"] = np.array([power[0], power[1:-1].mean(axis=0), power[-1]])
        logs = log10(np.vstack([values["voxels"][some], mean.take(accuracy.sphere)])).clip(
            *LOG_EDGES[[0, -1]]
        )
        counts = np.array(
            [np.histogram(row, len(LOG_EDGES) - 1, (LOG_EDGES[0], LOG_EDGES[-1]))[0] for row in logs]
        )
        sums["histogram"] = np.array([counts[0], counts[1:-1].mean(axis=0), counts[-1]])
        return sums

    def _groups(self, densities: np.ndarray, grouped: GroupedGalaxies) -> np.ndarray:
        """Return the masses of the groups that the samples find massive."""
        radius, position = max(GROUP_RADIUS, self.side / densities.shape[1] / 2), grouped.position
        rich = np.bincount(grouped.group, grouped.halo_mass, len(position)) > RICH
        rich &= np.abs(position).max(axis=1) + radius < self.side / 2
        if not rich.any():
            return np.empty((len(densities), 0))
        masses = around_groups(densities, self.side, position[rich], grouped.error[rich], radius)[0]
        return masses[:, np.median(masses[1:], axis=0) * 4 / 3 * np.pi * radius**3 * MEAN_DENSITY > MASSIVE]

    def _infall(self, densities: np.ndarray, flows: np.ndarray) -> np.ndarray:
        """Return the products of the log density and the flow's convergence, each less the samples' mean.

        The truth has the first row, and the samples the second.
        """
        sigma = FLOW_SMOOTHING * densities.shape[1] / self.side
        logs = [
            log10(cube[::2, ::2, ::2] + cube[1::2, 1::2, 1::2] + 0.01)
            for cube in map(partial(smooth, sigma=sigma), densities)
        ]
        pairs = np.stack([logs, [convergence(np.moveaxis(flow, -1, 0)) for flow in flows]], axis=1).reshape(
            len(flows), 2, -1
        )
        pairs = (pairs - pairs[1:].mean(axis=0))[..., self.flow_voxels]
        products = pairs @ pairs.swapaxes(1, 2)
        return np.array([products[0], products[1:].mean(axis=0)])

    def in_spheres(self, densities: Iterable[np.ndarray]) -> np.ndarray:
        """Return a row of the spheres' mean densities for each cube."""
        return np.array([self.spheres @ cube.ravel() for cube in densities])

    def results(self) -> dict[str, Any]:
        """Return the statistics. Lists by zone follow `zone_names`, and in a pair the truth comes first."""
        spectra = self.accuracy.spectra
        return {
            "k": spectra.k,
            "half_nyquist": spectra.nyquist / 2,
            "log_edges": LOG_EDGES,
        } | self.jackknife.report(self._statistics)

    def _statistics(self, sums: Sums) -> dict[str, Any]:
        coverage = {
            f"coverage_{level}_{name}": 100 * sums[name][row] / sums[name][0]
            for name in (*KINDS, *INTEGRALS, *SUBSETS)
            for row, level in enumerate(LEVELS, 1)
        }
        spheres, true, expected, scatter, *covered = sums["by_mass"]
        shares = sums["histogram"] / sums["histogram"].sum(axis=1, keepdims=True)
        return coverage | {
            "sample_power_ratio": sums["power"][1] / sums["power"][0],
            "mean_power_ratio": sums["power"][2] / sums["power"][0],
            **{f"{name}_histogram": row for name, row in zip(("true", "sample", "mean"), shares)},
            **{f"{name}_count": sums[name][0, 0] for name in SUBSETS},
            "filament_share": sums["shapes"][:2, 0] / sums["shapes"][2, 0],
            "voids": sums["shapes"][:2, 1] / sums["shapes"][2, 1],
            "infall_correlation": sums["infall"][:, 0, 1]
            / np.sqrt(sums["infall"][:, 0, 0] * sums["infall"][:, 1, 1]),
            "flow_rms_residual": np.sqrt(sums["flow"][1] / sums["flow"][0]),
            "flow_rms_true": np.sqrt(sums["flow"][2] / sums["flow"][0]),
            "mass_true_over_predicted": sums["mass"][0] / sums["mass"][1],
            "mass_scatter": np.sqrt(sums["mass"][2] / sums["spheres"][0]),
            "binned_sphere_density": expected / spheres,
            "binned_true_over_predicted": true / expected,
            "binned_mass_scatter": np.sqrt(scatter / spheres),
            **{f"binned_coverage_{level}": 100 * count / spheres for level, count in zip(LEVELS, covered)},
        }
