"""The baseline that a network must beat: a fitted smoothing of the galaxy counts."""

from pathlib import Path

import numpy as np

from darkmap.fields.cubes import scatter, smooth, voxel_positions
from darkmap.fields.frames import off_plane
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.local.mocks import Mocks
from darkmap.local.scoring import Scorer
from darkmap.local.settings import Targets
from darkmap.local.sightings import Sightings
from darkmap.local.survey import read_survey
from darkmap.progress import progress

SCALES = (0.6, 1.2, 2.4, 4.8)  # Mpc/h
PRIOR_COUNTS = (0.1, 1.0)  # galaxies added to each smoothing volume before the logarithm
SHELLS = 10  # out to the face of the cube
FITTED_CUBES = 96


class SmoothedCounts:
    """A linear model in the logarithms of smoothed counts.

    It is fitted separately in each radial shell, inside and outside the mask, so it adapts to the selection
    and to errors that grow with distance.
    """

    def __init__(self, cells: int, side: float, targets: Targets) -> None:
        self.cells, self.side, self.targets = cells, side, targets
        position = voxel_positions(cells, side).reshape(-1, 3)
        radius = np.linalg.norm(position, axis=1)
        zone = 2 * (radius * 2 * SHELLS / side).astype(int) + off_plane(
            position / radius[:, None], targets.latitude
        )
        self.zones = [np.flatnonzero(zone == index) for index in np.unique(zone)]
        features = 1 + len(SCALES) * len(PRIOR_COUNTS)
        self.gram = np.zeros((len(self.zones), features, features))
        self.moments = np.zeros((len(self.zones), features, 3))

    def learn(self, sightings: Sightings, fields: list[np.ndarray]) -> None:
        """Add a cube, with the three fields to be predicted, to the fit."""
        features, values = self._features(sightings), np.reshape(fields, (3, -1))
        for zone, voxels in enumerate(self.zones):
            part = features.take(voxels, axis=1).astype(float)
            self.gram[zone] += part @ part.T
            self.moments[zone] += part @ values.take(voxels, axis=1).T

    def predict(self, sightings: Sightings) -> np.ndarray:
        """Return the three fields."""
        features = self._features(sightings)
        weights = (np.linalg.pinv(self.gram, hermitian=True, rtol=1e-10) @ self.moments).astype(np.float32)
        fields = np.empty((3, self.cells**3), np.float32)
        for zone, voxels in enumerate(self.zones):
            fields[:, voxels] = weights[zone].T @ features.take(voxels, axis=1)
        return fields.reshape(3, *(self.cells,) * 3)

    def _features(self, sightings: Sightings) -> np.ndarray:
        seen = sightings.selected(self.targets, self.side)
        counts = np.zeros((self.cells,) * 3, np.float32)
        scatter(counts, self.side, seen.position, np.ones(len(seen)), True)
        features = [np.ones_like(counts)]
        for scale in SCALES:
            sigma = scale * self.cells / self.side
            nearby = smooth(counts, sigma) * np.float32((2 * np.pi * sigma**2) ** 1.5)
            features += [np.log(1 + nearby / prior) for prior in PRIOR_COUNTS]
        return np.reshape(features, (len(features), -1))


def score_baseline(
    *,
    train: list[Path],
    test: list[Path],
    output: Path,
    targets: Targets,
    floor: float,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Fit on training cubes, separately to each field that is scored, and score on test cubes."""
    observing, catalog = read_survey(survey)
    learning, testing = (
        Mocks(files, observing, drop_flagged=targets.drop_flagged) for files in (train, test)
    )
    baseline = SmoothedCounts(testing.cells, testing.side, targets)
    scorer = Scorer(testing.cells, testing.side, floor)
    for index in range(min(len(learning), FITTED_CUBES)):
        seen, truth = learning.fixed(index)
        baseline.learn(seen, scorer.fields(truth, scorer.log(truth)))
    for index in progress(range(len(testing)), "test cubes", len(testing)):
        seen, truth = testing.fixed(index)
        scorer.add_errors(truth, list(baseline.predict(seen)))
    labels = {"catalog": catalog, "simulation": learning.simulation, "test": testing.simulation}
    write_document(output, {"scores": scorer.errors()}, provenance | labels)
