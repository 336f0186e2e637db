import numpy as np

from darkmap.learn.learner import Learner
from darkmap.learn.settings import Training
from darkmap.multifield.networks import build_network, moment_loss
from darkmap.multifield.settings import Network


def test_the_mean_over_a_large_map_passes_its_gradient_in_float16():
    import tensorflow as tf

    gradients = []
    for precision in ("float32", "mixed_float16"):
        network = Learner(
            lambda: build_network(Network(width=2), 256, 1, 2, periodic=True),
            moment_loss,
            Training(precision=precision),
            1,
        ).network
        finest = tf.keras.Model(network.input, network.get_layer("features").output[..., :2])
        with tf.GradientTape() as tape:
            total = 1024 * tf.reduce_sum(tf.cast(finest([np.ones((1, 256, 256, 1), np.float32)]), tf.float32))
        gradients.append(tape.gradient(total, finest.trainable_variables[0]).numpy())
    assert np.abs(gradients[0]).max() > 0
    np.testing.assert_allclose(*gradients, rtol=0.3)
