"""The paper's U-Net as one would first write it. Tests and benchmarks hold darkmap's against it."""

import zlib

import keras
import numpy as np
from keras import layers, ops


def literal_network(cells, channels, width, depth):
    """Figure 1 of the paper, in stock layers."""

    def reflect(cube, margin):
        return ops.pad(cube, [(0, 0), *[(margin, margin)] * 3, (0, 0)], "reflect")

    levels = [keras.Input((cells, cells, cells, channels))]
    for level in range(depth):
        cube = layers.BatchNormalization(name=f"down{level}_norm")(levels[-1]) if level else levels[-1]
        levels.append(
            layers.Conv3D(width * 2**level, 5, 2, activation="relu", name=f"down{level}")(reflect(cube, 2))
        )
    cube = levels[-1]
    for level in reversed(range(depth)):
        cube = layers.Concatenate()([layers.UpSampling3D()(cube), levels[level]])
        cube = reflect(layers.BatchNormalization(name=f"up{level}_norm")(cube), 1)
        filters, activation = (width * 2 ** (level - 1), "relu") if level else (1, "tanh")
        cube = layers.Conv3D(filters, 3, activation=activation, name=f"up{level}")(cube)
    return keras.Model(levels[0], cube)


def seeded(network):
    """Give either form of the network the same kernels."""
    for layer in network.layers:
        if hasattr(layer, "kernel"):
            rng, shape = np.random.default_rng(zlib.crc32(layer.name.encode())), layer.kernel.shape
            layer.kernel.assign(
                (rng.random(shape, np.float32) - 0.5) * (18 / np.prod(shape[:-1]).item()) ** 0.5
            )
    network.jit_compile = False
    return network


def galaxies(cells):
    """Return a batch of one sparse cube."""
    return np.random.default_rng(0).poisson(0.01, (1, cells, cells, cells, 2)).astype(np.float32)
