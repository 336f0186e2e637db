"""The baselines that a network must beat: the Wiener filter, and two regressions on the smoothed galaxy field."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import zoom

from darkmap.fields.cubes import convergence, gather, scatter, smooth, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, write_document
from darkmap.local.features.group_distances import DistanceEstimator
from darkmap.local.settings import Scope
from darkmap.local.statistics.accuracy import FIELDS, Accuracy
from darkmap.local.survey.mocks import Mocks
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.selection_function import Survey, read_survey
from darkmap.local.tuning import Tuning
from darkmap.local.validation.wiener import NODES, WienerFilter
from darkmap.progress import progress
from darkmap.threads import prefetched, thread_count

SCALES = (0.4, 0.8, 1.5, 2.5, 4.0, 8.0)  # Mpc/h
PRIOR_COUNTS = (0.1, 1.0)  # galaxies added to each smoothing volume before the logarithm
SHELLS = 10  # out to the face of the cube
FITTED_CUBES, FILTERED_CUBES = 96, 24  # the regression on the Wiener filter has few terms
NOISE = 300.0  # km/s, against which a measured velocity's error is weighed


class Tracers:
    """Smoothings of the galaxies at their measured distances and in redshift space, and of their velocities."""

    def __init__(self, scope: Scope, survey: Survey | None, side: float) -> None:
        self.cells, self.side = scope.cube.cells, side
        self.estimator = DistanceEstimator(survey, scope.targets, side, Tuning())
        position = voxel_positions(self.cells, side)
        radius = np.linalg.norm(position, axis=-1)
        self.outward = (position / radius[..., None]).astype(np.float32)
        visible = off_plane(self.outward, scope.targets.latitude)
        self.windows = self._smoothed(visible * self.estimator.completeness(radius, self.outward))
        zone = np.where(radius < side / 2, 2 * (radius * 2 * SHELLS / side).astype(int), 2 * SHELLS) + visible
        self.zones = [np.flatnonzero(zone == index) for index in np.unique(zone)]

    def __call__(self, observed: ObservedGalaxies) -> dict[str, np.ndarray]:
        """Return each baseline's features, as rows over the voxels."""
        seen = self.estimator.usable(observed)
        known = seen[seen.measured]
        trust = 1 / (1 + (HUBBLE * known.distance * known.error * np.log(10) / 5 / NOISE) ** 2)
        by_redshift = seen.direction * np.maximum(seen.velocity / HUBBLE, 0)[:, None]
        counts = [
            self._binned(known.position, np.ones(len(known))),
            self._binned(by_redshift, np.ones(len(seen))),
        ]
        # In linear theory the density is the convergence of the flow.
        momenta = (
            self._binned(known.position, trust * known.peculiar_velocity * axis) for axis in known.direction.T
        )
        smoothed = np.array([self._smoothed(cube) for cube in counts])
        volumes = (2 * np.pi * (np.array(SCALES, np.float32)[:, None] * self.cells / self.side) ** 2) ** 1.5
        constant, windows = np.ones_like(self.windows[:1]), self.windows + np.float32(0.02)
        linear = [constant, windows, *(smoothed / windows), self._smoothed(convergence(momenta) / NOISE)]
        logs = (
            np.log(1 + counts * volumes / windows / prior) for prior in PRIOR_COUNTS for counts in smoothed
        )
        return {
            "linear_regression": np.concatenate(linear),
            "smoothed_counts": np.concatenate([constant, windows, *logs]),
        }

    def _binned(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        cube = np.zeros((self.cells,) * 3, np.float32)
        scatter(cube, self.side, points, weights, True)
        return cube

    def _smoothed(self, cube: np.ndarray) -> np.ndarray:
        return np.array(
            [smooth(cube.astype(np.float32), scale * self.cells / self.side).ravel() for scale in SCALES]
        )


class Regression:
    """Least squares from features to each of `FIELDS`, separately in each zone.

    With zones by radius and mask, it adapts to the selection and to errors that grow with distance.
    """

    def __init__(self, zones: list[np.ndarray]) -> None:
        self.zones = zones
        self.products: np.ndarray | float = 0.0

    def learn(self, features: np.ndarray, fields: np.ndarray) -> None:
        """Add a cube to the fit."""
        rows = np.concatenate([features, fields.reshape(len(FIELDS), -1)])
        parts = (rows.take(voxels, axis=1).astype(float) for voxels in self.zones)
        self.products += np.array([part @ part.T for part in parts])

    @cached_property
    def weights(self) -> np.ndarray:
        """The solution for the cubes that were learned."""
        gram, moments = np.split(np.asarray(self.products)[:, : -len(FIELDS)], [-len(FIELDS)], axis=2)
        return (np.linalg.pinv(gram, hermitian=True, rtol=1e-10) @ moments).astype(np.float32)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return the fields, as rows over the voxels."""
        fields = np.empty((len(FIELDS), features.shape[1]), np.float32)
        for weights, voxels in zip(self.weights, self.zones):
            fields[:, voxels] = weights.T @ features.take(voxels, axis=1)
        return fields


def score_baselines(
    *,
    train: list[Path],
    test: list[Path],
    linear_regression: Path,
    smoothed_counts: Path,
    wiener_filter: Path,
    linear_power: Path,
    scope: Scope,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Fit on training cubes, separately to each field that is scored, and score on test cubes.

    The Wiener filter's density is linear and can be negative, so a regression turns it into each field too.
    """
    observing, catalog = read_survey(survey)
    learning, testing = (
        Mocks(files, observing, drop_flagged=scope.targets.drop_flagged) for files in (train, test)
    )
    outputs = {
        "linear_regression": linear_regression,
        "smoothed_counts": smoothed_counts,
        "wiener_filter": wiener_filter,
    }
    tracers, magnitude = Tracers(scope, observing, testing.side), learning.galaxies["magnitude"]
    density = (
        np.sum(magnitude + (observing.zero_point if observing else 0) < scope.targets.magnitude)
        / learning.galaxies["box"] ** 3
    )
    wiener = WienerFilter(read_arrays(linear_power), tracers.estimator, density)
    fits = {name: Regression(tracers.zones) for name in outputs}
    scores = {name: Accuracy(scope, testing.side) for name in outputs}

    def reduced(mocks: Mocks, index: int, filtered: bool) -> tuple[np.ndarray, dict[str, np.ndarray], Any]:
        features, flow = tracers(seen := mocks.fixed(index)), None
        if filtered:
            contrast, coarse = wiener(tracers.estimator(seen))
            contrast = zoom(contrast, testing.cells / NODES, order=3, mode="nearest", grid_mode=True).ravel()
            features["wiener_filter"] = np.stack(
                [
                    np.ones_like(contrast),
                    contrast,
                    *(np.log(np.maximum(1 + contrast, floor)) for floor in (0.1, 0.5)),
                ]
            )
            flow = gather(
                coarse,
                testing.side,
                (nodes := voxel_positions(testing.cells // 2, testing.side)).reshape(-1, 3),
            ).reshape(nodes.shape)
        return scores["wiener_filter"].fields(mocks.truth(index)), features, flow

    cubes = range(min(len(learning), FITTED_CUBES))
    for true, features, _ in prefetched(
        lambda index: reduced(learning, index, index < FILTERED_CUBES), cubes, workers=thread_count()
    ):
        for name, rows in features.items():
            fits[name].learn(rows, true)
    tested = prefetched(
        lambda index: reduced(testing, index, True), range(len(testing)), workers=thread_count()
    )
    for index, (true, features, flow) in enumerate(progress(tested, "test cubes", len(testing))):
        for name, rows in features.items():
            scores[name].add(testing.region(index), true, fits[name].predict(rows).reshape(true.shape))
        if "velocity" in testing.grid.values:
            scores["wiener_filter"].add_flow(testing.region(index), testing.true_flow(index), flow)
    labels = {"catalog": catalog, "simulation": learning.simulation, "test": testing.simulation}
    for name, output in outputs.items():
        write_document(output, {"scores": scores[name].results()}, provenance | labels)
