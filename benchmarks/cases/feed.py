"""Drawing one augmented training sample on one core, and how long a training step waits for its batch."""

from functools import partial

import numpy as np
from timing import CORES, LOCAL, quickstart, timed

TITLE, STEPS = "training data:", 40
VARIANTS = tuple(
    f"{what}, {model}"
    for model in ("fiducial", "paper")
    for what in ("a sample", "the same from disk", "a step", "its wait")
)


def settings(variant):
    return {"OMP_NUM_THREADS": "1" if variant.startswith(("a sample", "the same")) else str(CORES)}


def ours(folder, variant):
    from darkmap.learn.learner import Learner
    from darkmap.learn.training import batches_ahead
    from darkmap.local.network.architectures import build_network
    from darkmap.local.network.batches import Batches
    from darkmap.local.network.losses import losses_of
    from darkmap.local.network.model import TrainedModel

    (what, name), local = variant.split(", "), quickstart(folder) / LOCAL
    model, box = TrainedModel(local / "models" / name), local.parent / "simulations/train"
    files = [box / "galaxies.h5", box / "grid_cic_0.625.h5", local / f"subcubes/{name}/train.h5"]
    method, split = model.method, Batches(files, model.card, 1)
    inputs, truths = split.drawn(0)
    if what == "a sample":
        return np.mean([timed(split.drawn, step)[0] for step in range(STEPS)]) / split.size, []
    if what == "the same from disk":
        np.savez(folder / "batch.npz", truth=truths["mean"], **inputs)
        return timed(lambda: dict(np.load(folder / "batch.npz")))[0] / split.size, []
    learner = Learner(partial(build_network, split.channels), losses_of(method), method.training, 1)
    batches, times = batches_ahead(split.drawn, 0, STEPS), []
    for _ in range(STEPS):
        waited, batch = timed(next, batches)
        times.append((waited, waited + timed(learner.step, batch, 1e-3)[0]))
    return np.mean(times[5:], axis=0)[int(what == "a step")], []
