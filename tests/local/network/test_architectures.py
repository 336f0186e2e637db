import numpy as np
import pytest
from literal import literal_network

from darkmap.learn.backend import keras, ops
from darkmap.local.network.architectures import decode
from darkmap.local.network.compact import Blur
from darkmap.local.network.losses import losses_of
from darkmap.local.network.paper import build_paper_network
from darkmap.local.settings import Method


def counterparts(ours, name):
    parts = [name, name.replace("up", "skip")] if name.startswith("up") and name.endswith("norm") else [name]
    return zip(*(ours.get_layer(part).weights for part in parts))


def twins(rng, cells, width, depth):
    ours = build_paper_network(cells, 2, width=width, depth=depth)
    literal = literal_network(cells, 2, width, depth)
    for variable in ours.weights:
        if variable.name != "kernel":
            variable.assign(variable + rng.uniform(-0.1, 0.1, variable.shape).astype(np.float32))
    for layer in literal.layers:
        if layer.weights:
            layer.set_weights([np.concatenate(parts) for parts in counterparts(ours, layer.name)])
    return ours, literal


@pytest.mark.parametrize(("cells", "width", "depth"), [(64, 3, 5), (128, 1, 5), (16, 9, 2), (64, 32, 2)])
def test_the_paper_network_equals_its_literal_form(rng, cells, width, depth):
    ours, literal = twins(rng, cells, width, depth)
    assert ours.count_params() == literal.count_params()
    inputs = rng.standard_normal((1, cells, cells, cells, 2), np.float32)
    expected = literal.predict_on_batch(inputs)[..., 0]
    assert expected.std() > 0.05
    np.testing.assert_allclose(ours.predict_on_batch(inputs)[:, 0], expected, atol=1e-5)


def test_a_training_step_moves_the_weights_as_in_the_literal_form(rng):
    ours, literal = twins(rng, 16, 8, 2)
    inputs, targets = (rng.standard_normal((2, 16, 16, 16, channels), np.float32) for channels in (2, 1))
    for network in (ours, literal):
        network.compile(keras.optimizers.SGD(1.0), "mse", jit_compile=False)
        network.train_on_batch(inputs, targets.reshape(2, *network.output_shape[1:]))
    for layer in literal.layers:
        if layer.weights:
            for expected, parts in zip(layer.weights, counterparts(ours, layer.name)):
                np.testing.assert_allclose(np.concatenate(parts), expected, atol=2e-5)


def test_the_full_width_has_461_million_parameters():
    with keras.StatelessScope(initialize_variables=False):
        assert round(build_paper_network(128, 2, width=128, depth=5).count_params() / 1e6) == 461


def test_the_last_layer_removes_any_pattern_of_two_voxels(rng):
    block = rng.random((1, 2, 2, 2, 2), np.float32)
    result = ops.convert_to_numpy(Blur()(np.tile(block, (1, 4, 4, 4, 1))))
    np.testing.assert_allclose(np.ptp(result, axis=(2, 3, 4)), 0, atol=1e-6)


def test_the_loss_is_least_at_the_mean_log_and_at_the_mean(rng):
    density = rng.lognormal(1, 1.2, (500, 1, 1, 1)).astype(np.float32) * np.ones((8, 8, 8), np.float32)
    best = np.float32([np.log10(density).mean(), np.log10(density.mean())])

    def output(values):
        return np.broadcast_to(np.float32(values).reshape(1, 2, 1, 1, 1), (500, 2, 8, 8, 8)).copy()

    loss = losses_of(Method())["mean"]
    for step in ((0.02, 0), (-0.02, 0), (0, 0.02), (0, -0.02)):
        assert np.mean(loss(density, output(best + step))) > np.mean(loss(density, output(best)))
    np.testing.assert_allclose(decode(Method(), output(best)[0])[1], density.mean(), rtol=1e-5)
