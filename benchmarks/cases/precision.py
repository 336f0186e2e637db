"""darkmap's networks on the CPU in float32, against themselves in bfloat16. A ratio below 1 favours bfloat16.

Each time is the median of several, at 64^3. A forward pass of the default network includes the sampler's patches.
"""

from functools import partial

import numpy as np
from timing import timed

TITLE, TOLERANCE = "float32 and bfloat16:", None
MODELS = {"default": {}, "paper at width 32": {"recipe": "paper", "network": {"width": 32}}}
VARIANTS = tuple(f"{what}, {model}" for model in MODELS for what in ("a step", "a forward pass"))


def seconds(precision, folder, variant):
    from darkmap.learn.learner import Learner
    from darkmap.local.features.channels import Channels, Encoding
    from darkmap.local.network.architectures import build_network
    from darkmap.local.network.losses import losses_of
    from darkmap.local.settings import Local, Method

    (what, name), rng = variant.split(", "), np.random.default_rng(0)
    model = Local(models={"fiducial": MODELS[name] | {"training": {"precision": precision}}}).models[
        "fiducial"
    ]
    channels = Channels(Encoding.default(Method(**model.method()), None))
    learner = Learner(partial(build_network, channels), losses := losses_of(model), model.training, 1)
    inputs = {
        key: rng.random((1, *cube.shape[1:])).astype(cube.dtype)
        for key, cube in learner.network.input.items()
    }
    shapes = {"mean": (1, 64, 64, 64), "flow": (1, 32, 32, 32, 3), "samples": 1}
    truths = {key: np.ones(shapes[key], np.float32) for key in losses}
    work = (
        partial(learner.step, (inputs, truths), 1e-4)
        if what == "a step"
        else partial(learner.network.predict_on_batch, inputs)
    )
    return np.median([timed(work)[0] for _ in range(11)]), []


ours, peer = partial(seconds, "float32"), partial(seconds, "mixed_bfloat16")
