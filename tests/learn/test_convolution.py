import numpy as np
import pytest

from darkmap.learn.backend import keras
from darkmap.learn.convolution import convolve
from darkmap.learn.tensors import fold, unfold


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="the gradients are TensorFlow's")
@pytest.mark.parametrize(("size", "stride"), [(1, 1), (2, 1), (3, 1), (2, 2), (4, 2), (5, 2)])
@pytest.mark.parametrize(("count", "channels"), [(4, 3), (9, 3), (12, 32)])
def test_every_method_and_its_gradients_equal_tensorflows_own(rng, size, stride, count, channels):
    import tensorflow as tf

    side = stride * (count - 1) + size + size % stride
    cube = tf.constant(rng.standard_normal((2, side, side, side, channels), np.float32))
    kernel = tf.constant(
        rng.standard_normal((size, size, size, channels, channels + 2), np.float32) / channels
    )
    results = []
    for function in (convolve, lambda x, w, s: tf.nn.conv3d(x, w, [1, s, s, s, 1], "VALID")):
        with tf.GradientTape() as tape:
            tape.watch([cube, kernel])
            loss = tf.reduce_sum(tf.sin((result := function(cube, kernel, stride)) / 10))
        results.append([result, *tape.gradient(loss, [cube, kernel])])
    for ours, theirs in zip(*results):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def test_folding_gathers_blocks(rng):
    cube = rng.random((2, 4, 4, 4, 3), np.float32)
    np.testing.assert_array_equal(fold(cube)[1, 1, 0, 1], cube[1, 2:, :2, 2:].ravel())
    np.testing.assert_array_equal(unfold(fold(cube)), cube)
