"""Build the paper's network at full width and time a training step. Its argument is the cube's side."""

import resource
import sys
import time
from functools import partial

import numpy as np

from darkmap.learn.learner import Learner
from darkmap.local.losses import losses_of
from darkmap.local.networks import build_network
from darkmap.local.settings import Local

cells = int(sys.argv[1])
paper = {"recipe": "paper", "training": {"batch_size": 1}}
method = Local.model_validate({"cube": {"cells": cells}, "models": {"fiducial": paper}}).models["fiducial"]
learner = Learner(
    partial(build_network, method, {"galaxies": (cells, cells, cells, 2)}),
    losses_of(method),
    method.training,
    0,
)
print(f"{learner.network.count_params():,} parameters")

rng = np.random.default_rng(0)
inputs = rng.poisson(0.01, (1, cells, cells, cells, 2)).astype(np.float32)
for step in range(2):
    start = time.perf_counter()
    loss = learner.step(({"galaxies": inputs}, {"mean": 0.3 + 30 * inputs[..., 0]}), 1e-6)
    print(f"step {step}: loss {loss:.4f} in {time.perf_counter() - start:.0f} s", flush=True)
print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
