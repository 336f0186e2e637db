"""The seconds that some work takes at this machine's limits, on all cores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from timing import CORES, timed


def reading(paths):
    """Read files into a buffer that stays in the cache."""

    def read(path):
        with path.open("rb", buffering=0) as file:
            buffer = bytearray(2**20)
            while file.readinto(buffer):
                pass

    with ThreadPoolExecutor(CORES) as workers:
        return min(timed(lambda: list(workers.map(read, paths)))[0] for _ in range(2)), "read speed"


def moving(size):
    """Read or write so many bytes of memory."""
    blocks = np.ones((2, CORES, 2**28), np.uint8)
    with ThreadPoolExecutor(CORES) as workers:
        seconds = min(timed(lambda: list(workers.map(np.copyto, *blocks)))[0] for _ in range(3))
    return seconds * size / blocks.size, "memory bandwidth"


def computing(operations):
    """Do so many float32 operations at the rate of a large matrix product."""
    matrix = np.ones((3000, 3000), np.float32)
    return min(timed(np.matmul, matrix, matrix)[0] for _ in range(3)) * operations / (2 * 3000**3), "FLOP/s"


def operations_of(network):
    """Count the multiplications and additions in the products and convolutions of a forward pass."""
    import tensorflow as tf

    graph = tf.function(network).get_concrete_function(tf.TensorSpec((1, *network.input_shape[1:]))).graph
    total = 0
    for step in graph.get_operations():
        if "MatMul" in step.type:
            total += step.outputs[0].shape.num_elements() * step.inputs[0].shape[-1]
        elif step.type in ("Conv2D", "Conv3D"):
            total += step.outputs[0].shape.num_elements() * step.inputs[1].shape[:-1].num_elements()
    return 2 * total
