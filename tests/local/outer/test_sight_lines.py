import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from darkmap.fields.cubes import convergence, voxel_positions
from darkmap.fields.redshifts import cosmological_redshift
from darkmap.local.maps.outer_map import with_tides
from darkmap.local.outer.covariance import Covariance
from darkmap.local.outer.posterior import posterior, quantiles, solutions
from darkmap.local.outer.sight_lines import SightLines, sight_fields
from darkmap.local.outer.tuning import SightTuning


def test_quantiles_and_solutions_of_two_gaussians():
    edges = np.linspace(0, 40, 161)[None].repeat(2, 0)
    chance = np.diff(
        [0.3 * norm(10, 1).cdf(edges[0]) + 0.7 * norm(20, 2).cdf(edges[0]), norm(25, 3).cdf(edges[0])]
    )
    places, shares = solutions(edges, chance)
    np.testing.assert_allclose(places, [[10, 20, np.nan], [25, np.nan, np.nan]], atol=0.02)
    np.testing.assert_allclose(shares, [[0.3, 0.7, np.nan], [1, np.nan, np.nan]], atol=0.002)
    assert [bound[1] for bound in quantiles(edges, chance).values()] == pytest.approx(
        norm(25, 3).ppf([0.5, 0.16, 0.84, 0.025, 0.975]), abs=0.02
    )


def test_the_infall_onto_a_cluster_gives_three_distances_and_a_still_sky_one(even_sky, reconstructor):
    def infall(offset):
        return -400 * offset * np.exp(-np.sum(offset**2, axis=-1, keepdims=True) / 30)

    flow = infall(voxel_positions(108, 216) - (0, 14, 0))
    outputs = {"mean": np.zeros((2, 16, 16, 16)), "flow": flow, "coarse_spread": 0 * flow}
    fields = sight_fields(reconstructor(even_sky()), outputs, 216, 1, SightTuning())
    lines = SightLines(fields, SightTuning(membership=0))
    nodes = lines(np.array([[0, 1.0, 0], [0, -1, 0]]), cosmological_redshift(np.array([14.0, 60])))
    chance, speed, _ = posterior([np.zeros((nodes.features.shape[-1], 3), np.float32), np.zeros(3)], nodes)
    apart = brentq(lambda x: 100 * x + infall(np.array([x]))[0], 2, 12)
    np.testing.assert_allclose(
        solutions(nodes.edges, chance)[0], [14 + apart * np.arange(-1, 2), [60, np.nan, np.nan]], atol=0.7
    )
    assert abs(speed[1]) < 1e-6
    assert lines.holds(np.array([0.033, 0.034, np.nan, -0.01])).tolist() == [True, False, False, False]


@pytest.mark.parametrize("seed", range(5))
def test_a_covariance_is_positive_definite_even_for_one_galaxy_listed_twice(seed):
    rng = np.random.default_rng(seed)
    model = Covariance(flows=rng.uniform(0, 200, (3, 2)).tolist(), near_share=0.95)
    position, stated = rng.normal(0, 40, (150, 3)).repeat(2, 0), rng.uniform(50, 400, 150).repeat(2) ** 2
    matrix = model.matrix(position, stated)
    assert (matrix == matrix.T).all() and np.linalg.eigvalsh(matrix).min() > 0
    assert (matrix.diagonal(1)[::2] > 0.99 * matrix.diagonal()[::2]).all()
    assert (matrix.diagonal() == model.variances(position, stated)).all() and (
        matrix.diagonal() >= stated
    ).all()


def test_the_fit_finds_a_bulk_flow_and_a_monopole(rng):
    observers = []
    for _ in range(100):
        position = rng.normal(0, 35, (20, 3))
        radius = np.linalg.norm(position, axis=1)
        errors = position @ rng.normal(0, 60, 3) / radius + radius * rng.normal() + rng.normal(0, 80, 20)
        observers.append((position, 60**2 + radius**2 + 80**2, errors))
    model = Covariance.fitted(observers)
    np.testing.assert_allclose([np.mean(model.bulk), np.mean(model.monopole)], [60, 50], atol=12)


def test_a_cube_takes_the_tides_around_it_and_keeps_its_own_infall(rng):
    shear = np.array([[5.0, 2, 0], [2, -1, -3], [0, -3, -4]])
    inner, outer = voxel_positions(8, 40), voxel_positions(16, 200)
    own = -30 * inner * np.exp(-np.sum(inner**2, axis=-1, keepdims=True) / 100)
    flow = with_tides(own + inner @ np.diag([7.0, -7, 0]), 40, outer @ shear + 2 * outer + 100, 200)
    np.testing.assert_allclose(flow, own + inner @ shear, atol=0.01)
    np.testing.assert_allclose(*(convergence(np.moveaxis(one, -1, 0)) for one in (flow, own)), atol=0.01)
