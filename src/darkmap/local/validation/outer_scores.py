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
from darkmap.local.network.outer_calibration import CUBES_FOR_EACH, chosen_galaxies, sample_coverage
from darkmap.local.network.outer_model import OuterModel, mapped
from darkmap.local.outer.covariance import Covariance
from darkmap.local.outer.posterior import posterior, quantiles
from darkmap.local.outer.reconstruction import Reconstruction
from darkmap.local.outer.selection import REACH
from darkmap.local.outer.sight_lines import Nodes, SightLines
from darkmap.local.statistics.intervals import LEVELS
from darkmap.progress import progress

SHELLS = (2000, 4000, 6000, 8000, 10_000)  # km/s
GALAXIES, SET_SIZE, SETS = 4000, 200, 5  # of each mock; the sets test the covariance
CLUSTER_MASS, CLUSTER_RADIUS = 100.0, 5.0  # rough, in 1e12 Msun/h; and Mpc/h
FITTED_CUBES = 8
LINEAR_SCATTERS = (100, 150, 200, 250, 325)  # km/s, of a redshift about the linear flow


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


def score_outer(
    *, model: Path, validation: list[Path], test: list[Path], output: Path, provenance: Provenance
) -> None:
    """Score the model. The baseline's factors, which include the galaxies' bias, are fitted on validation mocks."""
    trained = OuterModel(model)
    card, jackknife, covered, factors = trained.card, Jackknife(), [], np.zeros(0)
    for split, files in {"validation": validation, "test": test}.items():
        mocks, fitted = card.mocks(files), []
        predictor, count = (
            trained.predictor(mocks.side),
            len(mocks) if split == "test" else min(len(mocks), FITTED_CUBES),
        )
        for index in progress(range(count), f"{split} cubes", count):
            sample, rng = mocks.fixed(index), mocks.rng(index, "scored galaxies")
            prediction, found, fields = next(mapped(predictor, [sample]))
            lines = SightLines(fields, card.tuning.sight)
            galaxies = chosen_galaxies(sample, lines, GALAXIES, rng)
            nodes = lines(galaxies.direction, galaxies.redshift)
            linear = partial(linear_posterior, found, lines, galaxies.direction, galaxies.redshift, nodes)
            terms = np.hstack([linear(scatter)[1] for scatter in LINEAR_SCATTERS[1::2]])
            shell = np.digitize(LIGHT * galaxies.redshift, SHELLS[:-1])
            if split == "validation":
                fitted.append(np.column_stack([terms, galaxies.host_velocity])[shell > 0])
                continue
            chance, mean, variance = posterior(trained.weights, nodes)
            bounds, errors = quantiles(nodes.edges, chance), galaxies.host_velocity - mean
            position = galaxies.direction * bounds["median"][:, None]
            zones = _zones(
                shell, position, np.isfinite(galaxies.k_mag), prediction.density, mocks.side, found
            )
            deviation = np.sqrt(card.covariance.variances(position, variance))
            values = {
                "count": np.ones(len(errors)),
                "squares": errors**2,
                "linear_squares": (galaxies.host_velocity - terms @ factors) ** 2,
            }
            for level in LEVELS:
                values[f"velocities_{level}"] = np.abs(errors) < ndtri(0.5 + level / 200) * deviation
                values[f"distances_{level}"] = (galaxies.distance > bounds[f"lower_{level}"]) & (
                    galaxies.distance < bounds[f"upper_{level}"]
                )
            sums = {name: np.array([*zones.values()], float) @ column for name, column in values.items()}
            sets = rng.choice(
                np.flatnonzero(shell), (SETS, min(SET_SIZE, int(np.sum(shell > 0)) // SETS)), replace=False
            )
            coherent = np.mean(
                [_coherent(card.covariance, position[rows], variance[rows], errors[rows]) for rows in sets],
                axis=0,
            )
            jackknife.add(mocks.region(index), **sums, coherent=coherent, observers=1)
            if not index % CUBES_FOR_EACH["samples"]:
                covered.append(sample_coverage(predictor, prediction, mocks, index))
        if fitted:
            table = np.vstack(fitted)
            factors = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    coverage: dict[str, Any] = {
        name: round(float(np.mean([one[name] for one in covered])), 1) for name in covered[0]
    }
    content = {
        "zones": list(zones),
        "observers": len(mocks),
        "scores": jackknife.report(_statistics),
        "linear_factors": factors,
    }
    content |= {"coverage": coverage | {"measured_on": f"{len(covered)} test cubes"}}
    write_document(output, content, trained.provenance | provenance | {"test": mocks.simulation})


def _zones(
    shell: np.ndarray,
    position: np.ndarray,
    listed: np.ndarray,
    density: np.ndarray,
    side: float,
    found: Reconstruction,
) -> dict[str, np.ndarray]:
    """Every subset is chosen by the data or the map. All but the nearest shell lie within `SHELLS`."""
    far, expected = shell > 0, gather(density[..., None], side, position)[:, 0]
    clusters = (found.groups.direction * found.distance[:, None])[found.groups.mass > CLUSTER_MASS]
    names = [f"below {SHELLS[0]:,} km/s", *(f"{low:,} to {high:,} km/s" for low, high in pairwise(SHELLS))]
    return {
        "all": far,
        "densest fifth": far & (expected > np.quantile(expected[far], 0.8)),
        "near clusters": far & (KDTree(clusters).query(position)[0] < CLUSTER_RADIUS),
        "in the survey": far & listed,
        "not in the survey": far & ~listed,
    } | {name: shell == index for index, name in enumerate(names)}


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
