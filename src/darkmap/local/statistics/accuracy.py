"""How near a map is to the truth. Networks and baselines are all scored by this one class."""

from typing import Any

import numpy as np

from darkmap.fields.cubes import smooth, voxel_positions, voxel_radii
from darkmap.fields.logarithms import exp10, log10
from darkmap.fields.spectra import SphereSpectra
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.local.settings import Scope
from darkmap.local.statistics.zones import Zones, zone_names
from darkmap.threads import each

SMOOTHING = 2.0  # Mpc/h, the standard deviation of a Gaussian
# log10(density), that field smoothed, and log10 of the smoothed density.
FIELDS = ("voxel", "smoothed_log", "log_smoothed")


class Accuracy:
    """Scores within the sphere inscribed in the cube. Densities are over the cosmic mean, never the cube's."""

    def __init__(self, scope: Scope, side: float) -> None:
        self.side, self.floor, self.voxel = side, scope.cube.floor, side / scope.cube.cells
        position = voxel_positions(scope.cube.cells, side).reshape(-1, 3)
        self.sphere = np.flatnonzero(np.linalg.norm(position, axis=1) < side / 2)
        self.zones = Zones(position[self.sphere], side, scope.targets.latitude)
        self.spectra = SphereSpectra(scope.cube.cells, side)
        self.jackknife = Jackknife()
        self.flow_sphere = voxel_radii(scope.cube.cells // 2, side) < side / 2

    def log(self, density: np.ndarray) -> np.ndarray:
        """Return log10 of a density, raised to the floor."""
        return log10(np.maximum(density, np.float32(self.floor)))

    def fields(self, density: np.ndarray, log_density: np.ndarray | None = None) -> np.ndarray:
        """Return `FIELDS`, for a true density or for a prediction of the density and of its logarithm."""
        sigma, log_density = SMOOTHING / self.voxel, self.log(density) if log_density is None else log_density
        return np.stack([log_density, smooth(log_density, sigma), self.log(smooth(density, sigma))])

    def add(self, region: int, true: np.ndarray, predicted: np.ndarray) -> None:
        """Score one cube's prediction of `FIELDS`."""
        residuals = (predicted - true).reshape(len(FIELDS), -1).take(self.sphere, axis=1)
        density = exp10(true[-1].take(self.sphere))  # so that a zone has the same voxels for every method
        ours, theirs = each(lambda fields: self.spectra.modes(fields[0], centred=True), (predicted, true))
        self.jackknife.add(
            region,
            cubes=1,
            zones=self.zones.sums(density, [None, residuals[0], *residuals**2]),
            power=[self.spectra.power(*pair) for pair in ((ours, ours), (ours, theirs), (theirs, theirs))],
        )

    def add_flow(self, region: int, true: np.ndarray, predicted: np.ndarray) -> None:
        """Score the same cube's flow, which has voxels of twice the size."""
        pair = np.stack([flow[self.flow_sphere].ravel() for flow in (predicted, true)], dtype=float)
        self.jackknife.add(region, flow=pair @ pair.T / pair.shape[1])

    def results(self) -> dict[str, Any]:
        """Return the errors of each of `FIELDS`, and r(k) and the transfer function of log10(density)."""
        cubes = round(sum(float(sums["cubes"]) for sums in self.jackknife.sums.values()))
        axes = {
            "cubes": cubes,
            "regions": len(self.jackknife.sums),
            "zones": zone_names(self.side),
            "k": self.spectra.k,
        }
        return axes | self.jackknife.report(self._statistics)

    def _statistics(self, sums: Sums) -> dict[str, Any]:
        bias, *squares = sums["zones"][1:] / sums["zones"][0]
        ours, cross, true = sums["power"]
        correlation = cross / np.sqrt(ours * true)
        flow = {}
        if "flow" in sums:
            (predicted, shared), (_, actual) = sums["flow"] / sums["cubes"]
            flow = {
                "flow_correlation": shared / np.sqrt(predicted * actual),
                "flow_rms_residual": np.sqrt(predicted - 2 * shared + actual),
            }
        return flow | {
            "bias": bias[0],
            **{f"rms_{name}": np.sqrt(square[0]) for name, square in zip(FIELDS, squares)},
            "mse_log_smoothed": squares[-1][0],
            "mse_log_smoothed_by_zone": squares[-1],
            "correlation": correlation,
            "transfer": np.sqrt(ours / true),
            "k_half": _first_fall(self.spectra.k, correlation, 0.5),
        }


def _first_fall(k: np.ndarray, curve: np.ndarray, level: float) -> float:
    """Return the k at which a curve first falls through `level`: 0 if it is never above, NaN if it never falls."""
    above = curve >= level
    falls = np.flatnonzero(above[:-1] & ~above[1:])
    if not len(falls):
        return np.nan if above.any() else 0.0
    return float(np.interp(level, curve[[falls[0] + 1, falls[0]]], k[[falls[0] + 1, falls[0]]]))
