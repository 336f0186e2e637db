"""Take a few steps with both networks on logical CPU devices, from weights that every backend shares."""

import os
import sys
from functools import partial

import numpy as np

output, count = sys.argv[1], int(sys.argv[2])
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={count}"

from darkmap.learn.backend import keras  # noqa: E402
from darkmap.learn.learner import Learner  # noqa: E402
from darkmap.local.features.channels import Channels, Encoding  # noqa: E402
from darkmap.local.network.architectures import build_network  # noqa: E402
from darkmap.local.network.losses import losses_of  # noqa: E402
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
        inputs={"quality": name == "compact"},
        network={"architecture": name, "width": 4, "depth": 2, "posterior": name == "compact"},
        # TensorFlow clips each replica's gradient on its own.
        training={"batch_size": 4, "clip_norm": None, "precision": os.environ.get("PRECISION", "auto")},
    )
    channels = Channels(Encoding.default(method, None))
    learner = Learner(partial(build_network, channels), losses_of(method), method.training, 0, devices)
    for variable in learner.network.weights:
        if variable.name == "kernel":
            variable.assign(rng.normal(0, 0.05, variable.shape).astype(np.float32))
    # The samples differ in scale, so a replica that took another's part would show.
    inputs = {
        key: np.float32([scale * rng.standard_normal(cube.shape[1:]) for scale in (0.5, 1, 1.5, 2)])
        for key, cube in learner.network.input.items()
    }
    density = np.exp(inputs["galaxies"][..., 0] / 2)
    targets = {"mean": density}
    if name == "compact":
        flow = inputs["smooth"][..., :3] / 2
        lots = rng.integers(2**21, size=inputs["lots"].shape, dtype=np.int32)
        inputs |= {"true_density": density, "true_flow": flow, "lots": lots}
        targets |= {"samples": np.zeros(4, np.float32), "flow": flow}
    results[f"{name}_losses"] = [learner.step((inputs, targets), 3e-3) for _ in range(5)]
    if name == "compact":
        results[f"{name}_losses"].append(learner.evaluate([(inputs, targets)]))
    results[f"{name}_output"] = keras.ops.convert_to_numpy(learner.network(inputs)["mean"])
policy = learner.network.get_layer("down0").dtype_policy.name
np.savez(output, replicas=learner.replicas.count, policy=policy, **results)
