"""The velocities and distances of galaxies on the outer level's test mocks, beside the linear Wiener filter."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.linalg import solve
from scipy.spatial import KDTree
from scipy.special import ndtri, softmax

from darkmap.constants import LIGHT
from darkmap.fields.cubes import gather
from darkmap.fields.gravity import HUBBLE
from darkmap.fields.redshifts import comoving_distance
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.learn.jackknife import Jackknife, Sums
from darkmap.local.network.outer_calibration import (
    CUBES_FOR_EACH,
    chosen_galaxies,
    mean_coverage,
    sample_coverage,
)
from darkmap.local.network.outer_model import OuterModel, mapped
from darkmap.local.network.predictor import Predictor
from darkmap.local.outer.channels import OuterChannels
from darkmap.local.outer.covariance import Covariance
from darkmap.local.outer.mocks import OuterMocks
from darkmap.local.outer.posterior import posterior, quantiles
from darkmap.local.outer.reconstruction import Reconstruction
from darkmap.local.outer.selection import REACH
from darkmap.local.outer.sight_lines import Nodes, SightLines
from darkmap.local.statistics.intervals import LEVELS
from darkmap.progress import progress

SHELLS = (2000, 4000, 6000, 8000, 10_000)  # km/s
# Each is chosen by the data or the map. The first six leave out the nearest shell.
ZONES = (
    "all",
    "densest fifth",
    "near clusters",
    "narrowest fifth",
    "in the survey",
    "not in the survey",
    f"below {SHELLS[0]:,} km/s",
    *(f"{low:,} to {high:,} km/s" for low, high in pairwise(SHELLS)),
)
GALAXIES, SET_SIZE, SETS = 4000, 200, 5  # of each mock; the sets test the covariance
CLUSTER_MASS, CLUSTER_RADIUS = 100.0, 5.0  # rough, in 1e12 Msun/h; and Mpc/h
FITTED_CUBES = 8
LINEAR_SCATTERS = (50, 75, 100, 150, 200, 250)  # km/s, of a redshift about the linear flow


def linear_posterior(
    found: Reconstruction,
    lines: SightLines,
    direction: np.ndarray,
    redshift: np.ndarray,
    nodes: Nodes,
    scatter: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes' probabilities under the linear flow and its density, and the terms of a velocity in it.

    A group's members take its redshift. The terms are the means of the linear flow and of its correction by the
    distances, with and without the density as a prior.
    """
    by_redshift, distance = comoving_distance(redshift), nodes.centres
    own = lines.member_distance(lines.hosts(direction, by_redshift)[0], by_redshift)
    points = (direction[:, None] * distance[..., None]).reshape(-1, 3)
    flows = [
        np.einsum("lki,li->lk", gather(cube, side, points).reshape(*distance.shape, 3), direction)
        for cube, side in ((found.linear, found.side), (found.correction, 2 * REACH))
    ]
    excess = (HUBBLE * (own[:, None] - distance) - sum(flows)) / scatter
    odds = np.log(np.maximum(np.diff(nodes.edges) * distance**2, 1e-30)) - 2.5 * np.log1p(excess**2 / 4)
    density = np.maximum(
        1 + gather(found.contrast[..., None], found.side, points).reshape(distance.shape), 0.1
    )
    chances = [softmax(odds + np.log(density), axis=1), softmax(odds, axis=1)]
    return chances[0], np.stack(
        [np.sum(chance * flow, axis=1) for chance in chances for flow in flows], axis=1
    )


class _Cube:
    """One mock's map, and the sight lines of some of its galaxies."""

    def __init__(self, predictor: Predictor[OuterChannels], mocks: OuterMocks, index: int) -> None:
        sample, self.rng = mocks.fixed(index), mocks.rng(index, "scored galaxies")
        self.prediction, self.found, fields = next(mapped(predictor, [sample]))
        lines = SightLines(fields, predictor.channels.tuning.sight)
        self.side, self.galaxies = mocks.side, chosen_galaxies(sample, lines, GALAXIES, self.rng)
        direction, redshift = self.galaxies.direction, self.galaxies.redshift
        self.nodes, self.shell = lines(direction, redshift), np.digitize(LIGHT * redshift, SHELLS[:-1])
        linear = partial(linear_posterior, self.found, lines, direction, redshift, self.nodes)
        self.linear_terms = np.hstack([linear(scatter)[1] for scatter in LINEAR_SCATTERS[3::2]])

    def sums(self, trained: OuterModel, factors: np.ndarray) -> dict[str, np.ndarray]:
        """Return the sums in each of `ZONES`, and the means of `_coherent`."""
        galaxies, covariance = self.galaxies, trained.card.covariance
        chance, mean, variance = posterior(trained.weights, self.nodes)
        bounds, errors = quantiles(self.nodes.edges, chance), galaxies.host_velocity - mean
        position = galaxies.direction * bounds["median"][:, None]
        deviation, linear_errors = (
            np.sqrt(covariance.variances(position, variance)),
            galaxies.host_velocity - self.linear_terms @ factors,
        )
        values = {"count": np.ones(len(errors)), "squares": errors**2, "linear_squares": linear_errors**2}
        for level in LEVELS:
            lower, upper = bounds[f"lower_{level}"], bounds[f"upper_{level}"]
            values[f"velocities_{level}"] = np.abs(errors) < ndtri(0.5 + level / 200) * deviation
            values[f"distances_{level}"] = (galaxies.distance > lower) & (galaxies.distance < upper)
        far, zones = np.flatnonzero(self.shell), self._zones(position, deviation)
        sets = self.rng.choice(far, (SETS, min(SET_SIZE, len(far) // SETS)), replace=False)
        coherent = [_coherent(covariance, position[rows], variance[rows], errors[rows]) for rows in sets]
        return {name: zones @ column for name, column in values.items()} | {
            "coherent": np.mean(coherent, axis=0)
        }

    def _zones(self, position: np.ndarray, deviation: np.ndarray) -> np.ndarray:
        far, listed, groups = self.shell > 0, np.isfinite(self.galaxies.k_mag), self.found.groups
        expected = gather(self.prediction.density[..., None], self.side, position)[:, 0]
        clusters = (groups.direction * self.found.distance[:, None])[groups.mass > CLUSTER_MASS]
        densest, near = (
            expected > np.quantile(expected[far], 0.8),
            KDTree(clusters).query(position)[0] < CLUSTER_RADIUS,
        )
        subsets = [
            far & rows
            for rows in (far, densest, near, deviation < np.quantile(deviation[far], 0.2), listed, ~listed)
        ]
        return np.array([*subsets, *(self.shell == index for index in range(len(SHELLS)))], float)


def score_outer(
    *, model: Path, validation: list[Path], test: list[Path], output: Path, provenance: Provenance
) -> None:
    """Score the model. The baseline's factors, which include the galaxies' bias, are fitted on validation mocks."""
    trained, jackknife, covered = OuterModel(model), Jackknife(), []
    factors, mocks = _linear_factors(trained, trained.card.mocks(validation)), trained.card.mocks(test)
    predictor = trained.predictor(mocks.side)
    for index in progress(range(len(mocks)), "test cubes", len(mocks)):
        cube = _Cube(predictor, mocks, index)
        jackknife.add(mocks.region(index), observers=1, **cube.sums(trained, factors))
        if not index % CUBES_FOR_EACH["samples"]:
            covered.append(sample_coverage(predictor, cube.prediction, mocks, index))
    content = {
        "zones": ZONES,
        "observers": len(mocks),
        "scores": jackknife.report(_statistics),
        "coverage": mean_coverage(covered, "test"),
    }
    write_document(output, content, trained.provenance | provenance | {"test": mocks.simulation})


def _linear_factors(trained: OuterModel, mocks: OuterMocks) -> np.ndarray:
    predictor = trained.predictor(mocks.side)
    cubes = (_Cube(predictor, mocks, index) for index in range(min(len(mocks), FITTED_CUBES)))
    table = np.vstack(
        [np.column_stack([cube.linear_terms, cube.galaxies.host_velocity])[cube.shell > 0] for cube in cubes]
    )
    return np.linalg.lstsq(table[:, :-1], table[:, -1])[0]


def _coherent(
    covariance: Covariance, position: np.ndarray, variance: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """Return chi-squared for each galaxy, and the found and the stated squares of the monopole and the bulk flow."""
    matrix, direction = (
        covariance.matrix(position, variance),
        position / np.linalg.norm(position, axis=1, keepdims=True),
    )
    moments = np.linalg.pinv(np.column_stack([np.ones(len(errors)), direction]))
    found, stated = (moments @ errors) ** 2, np.diag(moments @ matrix @ moments.T)
    chi_squared = errors @ solve(matrix, errors, assume_a="pos") / len(errors)
    return np.array([chi_squared, found[0], stated[0], found[1:].mean(), stated[1:].mean()])


def _statistics(sums: Sums) -> Mapping[str, Any]:
    chi_squared, *squares = sums["coherent"] / sums["observers"]
    monopole, stated_monopole, bulk, stated_bulk = np.sqrt(squares)
    return {
        "rms": np.sqrt(sums["squares"] / sums["count"]),
        "linear_rms": np.sqrt(sums["linear_squares"] / sums["count"]),
        "ratio": sums["squares"] / sums["linear_squares"],
        **{
            f"{kind}_{level}": 100 * sums[f"{kind}_{level}"] / sums["count"]
            for kind in ("velocities", "distances")
            for level in LEVELS
        },
        "chi_squared": chi_squared,
        "monopole": monopole,
        "monopole_over_stated": monopole / stated_monopole,
        "bulk": bulk,
        "bulk_over_stated": bulk / stated_bulk,
    }
