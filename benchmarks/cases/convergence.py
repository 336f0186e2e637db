"""The time to the lowest validation loss that the paper's network reaches in `STEPS`, on the quickstart's boxes.

Both networks get the recipe `paper`, the same cubes in the same order, and the paper's loss on the same validation
cubes. Stock layers have the gradients of darkmap's, so their time is that of a few steps, scaled.
"""

from functools import partial

import numpy as np
from timing import LOCAL, ONEDNN, quickstart, timed

TITLE, TOLERANCE = "training to the paper network's best loss, against", None
VARIANTS, PEER_SETTINGS = ("darkmap's layers", "stock layers"), ONEDNN
STEPS, INTERVAL = 1000, 20
NETWORKS = {"peer": {"width": 8}, "ours": {"architecture": "compact", "width": 16, "depth": 4}}


def curve(folder, role):
    """Yield the seconds of training so far, and the validation loss."""
    from darkmap.learn.learner import Learner
    from darkmap.local.features.channels import Encoding
    from darkmap.local.network.architectures import build_network, decode
    from darkmap.local.network.batches import Batches
    from darkmap.local.network.losses import losses_of
    from darkmap.local.settings import Local
    from darkmap.threads import prefetched

    model = {"recipe": "paper", "inputs": {"velocity_unit": 1000}, "network": NETWORKS[role]}
    method, local = Local(models={"fiducial": model}).models["fiducial"], quickstart(folder) / LOCAL
    learning, checking = (
        Batches(
            [box / "galaxies.h5", box / "grid_cic_0.625.h5", local / f"subcubes/paper/{box.name}.h5"],
            Encoding.default(method, None),
            1,
        )
        for box in (local.parent / "simulations/train", local.parent / "simulations/validation")
    )
    learner = Learner(partial(build_network, learning.channels), losses_of(method), method.training, 1)
    held_out = [
        (inputs, np.log10(np.maximum(truth["mean"], method.cube.floor))) for inputs, truth in checking.fixed()
    ]
    batches, seconds = prefetched(learning.drawn, range(STEPS)), 0.0
    for _ in range(STEPS // INTERVAL):
        seconds += timed(
            lambda: [learner.step(next(batches), method.training.learning_rate) for _ in range(INTERVAL)]
        )[0]
        errors = [
            np.mean((decode(method, output)[0] - truth) ** 2)
            for inputs, truths in held_out
            for output, truth in zip(learner.network.predict_on_batch(inputs)["mean"], truths)
        ]
        yield seconds, np.mean(errors) / method.network.log_scale**2


def prepare(folder, variant):
    if variant == VARIANTS[0]:
        np.savetxt(folder / "peer.txt", list(curve(folder, "peer")))


def best(folder):
    """Return the paper network's steps, seconds and loss at its lowest."""
    rows = np.loadtxt(folder / "peer.txt")
    return INTERVAL * (rows[:, 1].argmin() + 1), *rows[rows[:, 1].argmin()]


def peer(folder, variant):
    steps, seconds, _ = best(folder)
    if variant == "stock layers":
        from literal import galaxies, literal_network

        network, batch = literal_network(64, 2, NETWORKS["peer"]["width"], 5), galaxies(64).repeat(6, axis=0)
        network.compile("adam", "mse", jit_compile=False)
        seconds = steps * min(timed(network.train_on_batch, batch, batch[..., :1])[0] for _ in range(4))
    return seconds, []


def ours(folder, variant):
    return next((row for row in curve(folder, "ours") if row[1] <= best(folder)[2]), (np.inf, np.nan))
