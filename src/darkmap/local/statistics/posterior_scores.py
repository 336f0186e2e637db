"""Whether posterior samples are distributed as the truth is."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from darkmap.fields.cubes import gather, sphere_weights, voxel_positions
from darkmap.fields.logarithms import exp10, log10
from darkmap.fields.shells import column_densities, sight_lines
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.local.settings import Scope
from darkmap.local.statistics.accuracy import Accuracy
from darkmap.local.statistics.intervals import KINDS, LEVELS, share_covered
from darkmap.local.statistics.zones import SHELLS, Zones
from darkmap.threads import each

SPHERE_RADIUS = 2.0  # Mpc/h
NSIDE = 16  # a finer map has the same sight lines, only more of them
SPECTRUM_SAMPLES = 8  # of each cube, for the spectra and the one-point distribution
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
        self.points = {
            "voxels": inside(cells, side / 2)[1],
            "spheres": centres,
            "sky_pixels": pixels,
            "velocities": flow_points.repeat(3, axis=0),
        }
        self.zones = {
            name: Zones(points, side, scope.targets.latitude) for name, points in self.points.items()
        }

    def add(
        self,
        region: int,
        densities: np.ndarray,
        true_flow: np.ndarray,
        zoning: np.ndarray,
        mean: np.ndarray,
        mean_flow: np.ndarray,
    ) -> None:
        """Score one cube. In `densities` the truth comes first, and the samples follow. `zoning` sets the zones."""
        accuracy, flat = self.accuracy, densities.reshape(len(densities), -1)
        values = {
            "voxels": np.maximum(flat.take(accuracy.sphere, axis=1), np.float32(accuracy.floor)),
            "spheres": self.in_spheres(densities),
            "sky_pixels": column_densities(densities, self.side, self.edges, NSIDE),
        }
        # In zones of the true density, even a perfect posterior would look biased.
        surroundings = exp10(accuracy.fields(zoning)[-1])[..., None]
        nearby = {name: gather(surroundings, self.side, points)[:, 0] for name, points in self.points.items()}
        sums = {}
        for name, rows in values.items():
            covered = share_covered(rows[0].ravel(), rows[1:].reshape(len(rows) - 1, -1))
            sums[name] = self.zones[name].sums(nearby[name], [None, *covered])
        squared = column_densities(densities**2, self.side, self.edges, NSIDE)
        for name, columns in zip(INTEGRALS, (values["sky_pixels"], squared)):
            total = np.diff(self.edges) @ columns
            sums[name] = np.array(
                [[total.shape[1]], *([part.sum()] for part in share_covered(total[0], total[1:]))]
            )
        true_flow = true_flow.reshape(-1, 3)[self.flow_voxels].ravel()
        error = mean_flow.reshape(-1, 3)[self.flow_voxels].ravel() - true_flow
        sums["flow"] = self.zones["velocities"].sums(nearby["velocities"], [None, error**2, true_flow**2])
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
        self.jackknife.add(region, **sums)

    def in_spheres(self, densities: Iterable[np.ndarray]) -> np.ndarray:
        """Return a row of the spheres' mean densities for each cube."""
        return np.array([self.spheres @ cube.ravel() for cube in densities])

    def results(self) -> dict[str, Any]:
        """Return the statistics. Lists by zone follow `zone_names`."""
        spectra = self.accuracy.spectra
        return {
            "k": spectra.k,
            "half_nyquist": spectra.nyquist / 2,
            "log_edges": LOG_EDGES,
        } | self.jackknife.report(self._statistics)

    def _statistics(self, sums: Sums) -> dict[str, Any]:
        coverage = {
            f"coverage_{level}_{name}": 100 * sums[name][row] / sums[name][0]
            for name in (*KINDS, *INTEGRALS)
            for row, level in enumerate(LEVELS, 1)
        }
        spheres, true, expected, scatter, *covered = sums["by_mass"]
        shares = sums["histogram"] / sums["histogram"].sum(axis=1, keepdims=True)
        return coverage | {
            "sample_power_ratio": sums["power"][1] / sums["power"][0],
            "mean_power_ratio": sums["power"][2] / sums["power"][0],
            **{f"{name}_histogram": row for name, row in zip(("true", "sample", "mean"), shares)},
            "flow_rms_residual": np.sqrt(sums["flow"][1] / sums["flow"][0]),
            "flow_rms_true": np.sqrt(sums["flow"][2] / sums["flow"][0]),
            "mass_true_over_predicted": sums["mass"][0] / sums["mass"][1],
            "mass_scatter": np.sqrt(sums["mass"][2] / sums["spheres"][0]),
            "binned_sphere_density": expected / spheres,
            "binned_true_over_predicted": true / expected,
            "binned_mass_scatter": np.sqrt(scatter / spheres),
            **{f"binned_coverage_{level}": 100 * count / spheres for level, count in zip(LEVELS, covered)},
        }
