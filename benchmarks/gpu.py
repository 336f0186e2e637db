"""Time training steps and samples on a GPU, with the share of the time that it waits for data: gpu.py RUN [MODEL...]

RUN is a results folder that has the fiducial model's training subcubes, and its survey model.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import timed

from darkmap.learn.devices import gpus
from darkmap.learn.learner import Learner
from darkmap.learn.training import batches_ahead
from darkmap.local.features.channels import Encoding
from darkmap.local.network.architectures import build_network
from darkmap.local.network.batches import Batches
from darkmap.local.network.losses import losses_of
from darkmap.local.network.predictor import Predictor
from darkmap.local.settings import Local, Method
from darkmap.local.survey.selection_function import read_survey

STEPS, SETTLED, CUBES = 240, 40, 64
MODELS = {
    "default": {},
    "wide": {
        "network": {"width": 48, "sampler": {"width": 64, "patch": 64, "draws": 4, "passes": 16}},
        "training": {"batch_size": 4},
    },
    "paper": {"recipe": "paper"},
}

run, *names = sys.argv[1:]
box, local = Path(run, "simulations/train"), Path(run, "local")
files = [box / "galaxies.h5", box / "grid_cic_0.625.h5", local / "subcubes/fiducial/train.h5"]
print("Devices:", gpus())
for name in names or MODELS:
    method = Method(**Local(models={"fiducial": MODELS[name]}).models["fiducial"].method())
    survey = read_survey(local / "survey.json" if method.mocks == "survey" else None)[0]
    split = Batches(files, Encoding.default(method, survey), 1)
    build = partial(build_network, split.channels)
    learner, drawn, times = (
        Learner(build, losses_of(method), method.training, 1),
        batches_ahead(split.drawn, 0, STEPS, split.size),
        [],
    )
    for _ in range(STEPS):
        waited, batch = timed(next, drawn)
        times.append((waited, waited + timed(learner.step, batch, 1e-4)[0]))
    waited, step = np.mean(times[SETTLED:], axis=0)
    alone = np.median([timed(learner.step, batch, 1e-4)[0] for _ in range(20)])
    print(
        f"{name}: a step of {split.size} takes {1e3 * step:.1f} ms, of which {waited / step:.0%} is a wait for data;"
    )
    print(f"  on a ready batch it takes {1e3 * alone:.1f} ms, and the first took {times[0][1]:.0f} s")
    predictor, seen = Predictor(build(), split.channels), split.mocks.fixed(0)
    found = next(predictor([seen]))
    print(f"  a mean map takes {1e3 * timed(list, predictor([seen] * CUBES))[0] / CUBES:.1f} ms")
    if method.network.posterior:
        samples = partial(predictor.samples, found, [np.random.default_rng(0)] * CUBES)
        list(samples())
        print(f"  a sample takes {1e3 * timed(list, samples())[0] / CUBES:.1f} ms", flush=True)
