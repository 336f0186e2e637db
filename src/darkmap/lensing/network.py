"""The network of Peel et al. (2019), from cubes of shape (redshifts, scales, bins) to the logits of the classes."""

from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops

FILTERS, KERNEL, DROPOUT = 8, (2, 3, 10), 0.3
BATCH = 256
layers = keras.layers


@keras.saving.register_keras_serializable("darkmap")
class CubeConvolution(keras.layers.Layer):
    """Keras' Conv3D with "same" padding, then a maximum over `pool` bins, then ReLU.

    It is a 2D convolution of each redshift joined to the next, whose gradients TensorFlow finds far faster on a CPU.
    """

    def __init__(self, pool: int, **options: Any) -> None:
        super().__init__(**options)
        self.pool = pool

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight(
            (min(KERNEL[0], shape[1]), *KERNEL[1:], shape[-1], FILTERS), "glorot_uniform"
        )
        self.bias = self.add_weight((FILTERS,), "zeros")

    def call(self, cubes: Any) -> Any:
        planes, scales, bins = cubes.shape[1:4]
        if planes > 1:
            following = ops.pad(
                ops.reshape(cubes[:, 1:], (-1, planes - 1, scales * bins * cubes.shape[-1])),
                [(0, 0), (0, 1), (0, 0)],
            )
            cubes = ops.concatenate([cubes, ops.reshape(following, (-1, *cubes.shape[1:]))], axis=-1)
        kernel = ops.concatenate(ops.unstack(self.kernel), axis=2)
        kernel = kernel[1:2] if scales == 1 else kernel  # its other rows meet only padding
        images = ops.conv(ops.reshape(cubes, (-1, *cubes.shape[2:])), kernel, padding="same")
        if self.pool > 1:
            images = ops.max_pool(images, (1, self.pool), (1, self.pool))
        return ops.reshape(ops.relu(images + self.bias), (-1, planes, *images.shape[1:]))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:3], shape[3] // self.pool, FILTERS)


def build_network(
    shape: tuple[int, ...], classes: int, mean: np.ndarray | None = None, variance: float = 1
) -> keras.Model:
    """Return an untrained network. With one redshift, the kernels are one deep.

    Given a `mean` cube and a `variance` about it, the network first standardises its input.
    """
    cubes = keras.Input(shape)
    hidden = cubes
    if mean is not None:
        hidden = layers.Normalization(
            (1, 2, 3), mean.tolist(), np.full(shape, variance).tolist(), dtype="float32"
        )(cubes)
    hidden = ops.expand_dims(hidden, -1)
    for pool in (1, 5, 2):
        hidden = CubeConvolution(pool)(hidden)
    hidden = layers.Flatten()(layers.Dropout(DROPOUT)(hidden))
    for units in (32, 16):
        hidden = layers.Dense(units, "relu")(hidden)
    return keras.Model(cubes, layers.Dense(classes, dtype="float32")(hidden), name="peel2019")


def cross_entropy(labels: Any, logits: Any) -> Any:
    """Return each sample's loss."""
    return ops.sparse_categorical_crossentropy(labels, logits, from_logits=True)


def logits_of(network: keras.Model, cubes: np.ndarray) -> np.ndarray:
    """Apply a network, a batch at a time."""
    return np.concatenate(
        [network.predict_on_batch(cubes[first : first + BATCH]) for first in range(0, len(cubes), BATCH)]
    )


def list_layers(network: keras.Model) -> list[dict[str, Any]]:
    """Return the rows of the paper's table 1, whose shapes have the channels first."""
    rows = [("Input", (1, *network.input.shape[1:]), 0)]
    for layer in network.layers[1:]:
        name, shape = type(layer).__name__, layer.output.shape[1:]
        shape = (1, *shape) if isinstance(layer, layers.Normalization) else (shape[-1], *shape[:-1])
        if isinstance(layer, CubeConvolution):
            size = " x ".join(map(str, layer.kernel.shape[:3]))
            rows.append((f"Conv 3D [{size}]", (FILTERS, *layer.input.shape[1:4]), layer.count_params()))
            rows += [(f"Max pooling [1 x 1 x {layer.pool}]", shape, 0)] * (layer.pool > 1)
        else:
            name = {"Dense": "Fully connected", "Dropout": f"Dropout [{DROPOUT}]"}.get(name, name)
            rows.append((name, shape, layer.count_params()))
    return [dict(zip(("layer", "shape", "parameters"), row)) for row in rows]
