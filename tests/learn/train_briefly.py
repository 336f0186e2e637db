"""Take a few steps with both networks on logical CPU devices, from weights that every backend shares."""

import os
import sys
from functools import partial

import numpy as np

output, count = sys.argv[1], int(sys.argv[2])
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={count}"

from darkmap.learn.backend import keras  # noqa: E402
from darkmap.learn.learner import Learner  # noqa: E402
from darkmap.local.networks import build_network, loss_of  # noqa: E402
from darkmap.local.settings import Method  # noqa: E402

if keras.backend.backend() == "tensorflow":
    import tensorflow as tf

    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * count)
devices = [f"cpu:{index}" for index in range(count)]

results = {}
for name in ("compact", "paper"):
    rng = np.random.default_rng(0)
    method = Method(
        cube={"cells": 16},
        network={"architecture": name, "width": 4, "depth": 2},
        training={"batch_size": 4, "precision": os.environ.get("PRECISION", "auto")},
    )
    learner = Learner(partial(build_network, method, 2), loss_of(method), method.training, 0, devices)
    for variable in learner.network.weights:
        if variable.name == "kernel":
            variable.assign(rng.normal(0, 0.05, variable.shape).astype(np.float32))
    # The samples differ in scale, so a replica that took another's part would show.
    inputs = (rng.standard_normal((4, 16, 16, 16, 2)) * np.reshape([0.5, 1, 1.5, 2], (4, 1, 1, 1, 1))).astype(
        np.float32
    )
    batch = inputs, np.exp(inputs[..., 0] / 2)
    results[f"{name}_losses"] = [learner.step(batch, 3e-3) for _ in range(5)] + [
        learner.evaluate([batch])
    ] * (name == "compact")
    results[f"{name}_output"] = keras.ops.convert_to_numpy(learner.network(inputs))
policy = learner.network.get_layer("down0").dtype_policy.name
np.savez(output, replicas=learner.replicas.count, policy=policy, **results)
