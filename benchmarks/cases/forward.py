"""The paper's U-Net at full width and 128^3, against stock Keras layers. The first call of each is not timed."""

from pathlib import Path

from limits import computing, operations_of
from timing import ONEDNN, timed

TITLE, PEER_SETTINGS = "the U-Net's forward pass in", ONEDNN
VARIANTS = ("float32", *["mixed_bfloat16"] * ("_bf16" in Path("/proc/cpuinfo").read_text()))
TOLERANCE = {"float32": 1e-4, "mixed_bfloat16": 0.05}
CELLS, WIDTH = 128, 128


def second_call(network):
    from literal import galaxies, seeded

    seeded(network).predict_on_batch(galaxies(CELLS))
    seconds, output = timed(network.predict_on_batch, galaxies(CELLS))
    return seconds, output.ravel()


def network(variant):
    from darkmap.local.network.paper import build_paper_network, keras

    keras.config.set_dtype_policy(variant)
    return build_paper_network(CELLS, 2, width=WIDTH, depth=5)


def ours(folder, variant):
    return second_call(network(variant))


def peer(folder, variant):
    from literal import literal_network

    return second_call(literal_network(CELLS, 2, WIDTH, 5))


def limit(folder, variant):
    return computing(operations_of(network(variant)))
