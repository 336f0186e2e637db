"""A step of Adam on one 128^3 cube, against stock Keras layers. The first step's gradients are compared.

Rounding flips a few ReLUs, so in float32 either form's gradients differ from those in float64 by about 6e-3.
"""

import numpy as np
from limits import computing, operations_of
from timing import ONEDNN, timed

TITLE, TOLERANCE, PEER_SETTINGS = "the U-Net's training step at width", 1e-2, ONEDNN
VARIANTS = ("128",)  # the full width, which fits in 23 GB
CELLS = 128


def second_step(network, step):
    from literal import galaxies

    inputs = galaxies(CELLS)
    step(inputs, target := np.tanh(inputs[..., 0]))
    # After one step, Adam's momentum is a tenth of the gradient.
    momenta = sorted(
        (one for one in network.optimizer.variables if "kernel_momentum" in one.path),
        key=lambda one: one.path,
    )
    gradients = np.concatenate([one.numpy().ravel()[::101].copy() for one in momenta])
    return timed(step, inputs, target)[0], gradients


def build(variant):
    from darkmap.local.network.paper import build_paper_network

    return build_paper_network(CELLS, 2, width=int(variant), depth=5)


def ours(folder, variant):
    from darkmap.learn.learner import Learner
    from darkmap.learn.settings import Training

    def seeded_network():
        from literal import seeded

        return seeded(build(variant))

    learner = Learner(seeded_network, "mse", Training(optimizer="adam", clip_norm=None), 0)
    return second_step(learner.network, lambda inputs, target: learner.step((inputs, target[:, None]), 1e-6))


def peer(folder, variant):
    from literal import keras, literal_network, seeded

    network = seeded(literal_network(CELLS, 2, int(variant), 5))
    network.compile(keras.optimizers.Adam(1e-6), "mse", jit_compile=False)
    return second_step(network, lambda inputs, target: network.train_on_batch(inputs, target[..., None]))


def limit(folder, variant):
    return computing(3 * operations_of(build(variant)))
