"""Repeated trainings of the lensing network, for each epoch. The peer is timed on one, without its start-up."""

import numpy as np
from timing import ONEDNN, timed

TITLE, TOLERANCE = "an epoch of the lensing network", 1e-4
PEER_SETTINGS = ONEDNN[::-1]
REPEATS, EPOCHS, SHAPE = 2, 15, (4, 5, 100)


def cubes():
    return np.random.default_rng(0).random((1024, *SHAPE), np.float32)


def outputs(network):
    """Return the logits under weights that both sides share."""
    rng = np.random.default_rng(1)
    network.set_weights([rng.normal(0, 0.1, weight.shape) for weight in network.weights])
    return network.predict_on_batch(cubes()[:8])


def ours(folder, variant):
    from darkmap.io.provenance import record
    from darkmap.lensing.network import build_network
    from darkmap.lensing.settings import Lensing
    from darkmap.lensing.training import train_repeats

    (folder / "clean").mkdir(exist_ok=True)
    np.save(folder / "clean/pdf_j15.npy", cubes())
    method = Lensing(classifiers={"paper": {"recipe": "paper", "training": {"epochs": EPOCHS}}}).classifiers[
        "paper"
    ]
    files = {
        "reduced": [folder / "clean/receipt.json"],
        "output": folder / "repeats",
        "provenance": record({}, []),
    }
    seconds, _ = timed(lambda: train_repeats(method=method, test=0.25, seed=1, repeats=(0, REPEATS), **files))
    return seconds / REPEATS / EPOCHS, outputs(build_network(SHAPE, 4))


def peer(folder, variant):
    import keras
    from keras import layers

    stack = [keras.Input(SHAPE), layers.Reshape((*SHAPE, 1))]
    for pool in (1, 5, 2):
        stack.append(layers.Conv3D(8, (2, 3, 10), padding="same", activation="relu"))
        stack += [layers.MaxPool3D((1, 1, pool))] * (pool > 1)
    stack += [layers.Dropout(0.3), layers.Flatten(), layers.Dense(32, "relu"), layers.Dense(16, "relu")]
    network = keras.Sequential([*stack, layers.Dense(4)])
    network.compile(
        "adam", keras.losses.SparseCategoricalCrossentropy(True), metrics=["accuracy"], jit_compile=False
    )
    inputs, labels = cubes(), np.arange(1024) % 4

    def fit(count):
        network.fit(
            inputs[:count], labels[:count], 200, verbose=0, validation_data=(inputs[768:], labels[768:])
        )

    for count in (2, 3):  # two sizes, so that one trace serves all
        fit(count)
    return timed(fit, 768)[0], outputs(network)
