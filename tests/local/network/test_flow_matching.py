import numpy as np
import pytest
from scipy.fft import dctn

from darkmap.fields.cubes import voxel_positions
from darkmap.learn.backend import ops
from darkmap.learn.learner import stacked
from darkmap.local.network.compact import build_trunk
from darkmap.local.network.flow_matching import with_sampler
from darkmap.local.network.gaussian_flow import Path, from_cosines, to_cosines
from darkmap.local.network.moments import Moments
from darkmap.local.network.solver import Solver, white_noise
from darkmap.local.settings import Sampler

SHAPES = {"galaxies": (16, 16, 16, 2), "smooth": (8, 8, 8, 4)}


@pytest.fixture(scope="module")
def network():
    return with_sampler(build_trunk(SHAPES, width=4, depth=2, limit=4.5, context=4), Sampler(width=4), 1e-6)


@pytest.fixture
def inputs(rng):
    return {name: rng.random((1, *shape), np.float32) for name, shape in SHAPES.items()}


def test_the_cosine_transform_is_scipys(rng):
    field = rng.random((2, 3, 8, 8, 8), np.float32)
    np.testing.assert_allclose(to_cosines(field), dctn(field, axes=(2, 3, 4), norm="ortho"), atol=1e-5)
    np.testing.assert_allclose(from_cosines(to_cosines(field)), field, atol=1e-5)


@pytest.mark.parametrize("time", [0.02, 0.5, 0.95])
def test_a_gaussian_field_leaves_nothing_to_learn(rng, time):
    power = np.float32(rng.lognormal(0, 2, (1, 1, 4, 4, 4)))
    truth, noise = rng.standard_normal((2, 4000, 1, 4, 4, 4), np.float32)
    path = Path(power, np.float32(time))
    state, drift = map(np.asarray, path.between(truth * power**0.5, noise))
    np.testing.assert_allclose(state.std(axis=0), 1, atol=0.05)
    assert drift.std() == pytest.approx(1, abs=0.02)
    np.testing.assert_allclose(np.mean(state * drift, axis=0) / drift.std(axis=0), 0, atol=0.06)


def test_velocity_errors_are_along_and_across_the_sight_line(network, inputs, rng):
    found = dict(network.get_layer("trunk")(inputs))
    found["coarse_spread"] = np.log(np.float32([2, 5, 1, 1])) * np.ones((1, 8, 8, 8, 1), np.float32)
    moments, outward = Moments(found, 0.03), voxel_positions(8, 2)
    outward /= np.linalg.norm(outward, axis=-1, keepdims=True)
    density, sideways = rng.lognormal(0, 1, (1, 16, 16, 16)).astype(np.float32), np.cross(outward, (1, 2, 3))
    flow = found["flow"] + np.float32(6 * outward + 5 * sideways)
    fields = moments.standardised(density, flow)
    np.testing.assert_allclose(np.moveaxis(fields[1][0, :3], 0, -1), 3 * outward + sideways, atol=1e-5)
    for back, given in zip(moments.physical(fields), (density, flow)):
        np.testing.assert_allclose(back, given, rtol=1e-4, atol=1e-5)


def test_the_smoothed_density_sets_a_clusters_mass_and_the_fine_field_its_shape(network, inputs):
    moments, flow = Moments(network.get_layer("trunk")(inputs), 0.03), np.zeros((1, 8, 8, 8, 3), np.float32)
    light, heavy = (
        np.pad(np.full((1, 2, 2, 2), peak, np.float32), [(0, 0)] + [(7, 7)] * 3, constant_values=1)
        for peak in (500, 2000)
    )
    found = np.asarray(
        moments.physical([moments.standardised(heavy, flow)[0], moments.standardised(light, flow)[1]])[0]
    )
    assert found[0, 7:9, 7:9, 7:9].mean() == pytest.approx(500, rel=0.15)


def test_a_cluster_far_richer_than_any_in_training_keeps_a_small_error_of_its_mass(network, inputs):
    trunk = network.get_layer("trunk")
    moments = Moments(trunk({name: 1e4 * cube for name, cube in inputs.items()}), 0.03)
    assert np.max(moments.mass_error) < 0.56


@pytest.mark.parametrize(("passes", "tolerance"), [(8, 0.05), (64, 0.01)])
@pytest.mark.parametrize("variance", [0.5, 2.0])
def test_the_solver_reaches_a_known_distribution_from_its_exact_drift(
    network, inputs, rng, passes, tolerance, variance, monkeypatch
):
    def exact(given):
        time = (given["clock"][..., -1:] + 1) / 2
        factor = time * (1 - time) * (variance - 1) / (time**2 * variance + (1 - time) ** 2)
        return ops.concatenate([0 * given["views"][..., :12], factor + 0 * given["views"][..., :12]], axis=-1)

    solver, noise = Solver(network, passes, 1e-6), stacked([white_noise(16, rng)])
    solver.denoiser, solver.spectra = exact, [lambda state: ops.zeros_like(state)] * 2
    monkeypatch.setattr(Moments, "physical", lambda _, fields: fields)
    for field, start in zip(solver(inputs | noise), noise.values()):
        slope = np.polyfit(np.ravel(from_cosines(start)), np.ravel(field), 1)[0]
        assert slope == pytest.approx(variance**0.5, rel=tolerance)
