"""Drawing training samples on one core and on all, and how long a training step waits for its batch."""

from functools import partial

import numpy as np
from limits import moving
from timing import CORES, LOCAL, quickstart, timed

TITLE, STEPS, SETTLED = "training data:", 400, 200  # the first steps fill the pool of mocks
VARIANTS = tuple(
    f"{what}, {model}"
    for model in ("fiducial", "paper")
    for what in ("a sample on one core", "a sample on all cores", "a step", "its wait")
)


def settings(variant):
    return dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1" if "one core" in variant else str(CORES)
    )


def batches(folder, variant):
    from darkmap.local.network.batches import Batches
    from darkmap.local.network.card import read_card

    name, local = variant.split(", ")[1], quickstart(folder) / LOCAL
    box = local.parent / "simulations/train"
    files = [box / "galaxies.h5", box / "grid_cic_0.625.h5", local / f"subcubes/{name}/train.h5"]
    return Batches(files, read_card(local / "models" / name)[0], 1)


def ours(folder, variant):
    from darkmap.learn.learner import Learner
    from darkmap.learn.training import AHEAD, batches_ahead
    from darkmap.local.network.architectures import build_network
    from darkmap.local.network.losses import losses_of
    from darkmap.threads import prefetched, thread_count

    split = batches(folder, variant)
    for step in range(SETTLED):
        split.drawn(step)
    if variant.startswith("a sample"):
        drawn = prefetched(split.drawn, range(SETTLED, SETTLED + STEPS), workers=thread_count(), ahead=AHEAD)
        return timed(sum, (1 for _ in drawn))[0] / STEPS / split.size, []
    learner = Learner(
        partial(build_network, split.channels), losses_of(split.method), split.method.training, 1
    )
    drawn, times = batches_ahead(split.drawn, SETTLED, SETTLED + 40, split.size), []
    for _ in range(40):
        waited, batch = timed(next, drawn)
        times.append((waited, waited + timed(learner.step, batch, 1e-3)[0]))
    return np.mean(times[8:], axis=0)[int(variant.startswith("a step"))], []


def limit(folder, variant):
    """Write a sample's arrays once."""
    split = batches(folder, variant)
    size = sum(array.nbytes for part in split.drawn(0) for array in part.values()) / split.size
    return moving(size * (CORES if "one core" in variant else 1))
