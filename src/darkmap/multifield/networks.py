"""Networks from maps to the mean and the deviation of each parameter, as an array (batch, 2, parameters)."""

from typing import Any

from darkmap.learn.backend import keras, ops
from darkmap.multifield.settings import Network

FEATURES = "features"  # the layer that summarises a map
SLOPE = 0.2  # of the paper's leaky units
layers = keras.layers


@keras.saving.register_keras_serializable("darkmap")
class Wrap(keras.layers.Layer):
    """Surround a periodic map by one pixel from its opposite sides."""

    def call(self, maps: Any) -> Any:
        maps = ops.concatenate([maps[:, -1:], maps, maps[:, :1]], axis=1)
        return ops.concatenate([maps[:, :, -1:], maps, maps[:, :, :1]], axis=2)

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (shape[0], shape[1] + 2, shape[2] + 2, shape[3])


def build_network(
    network: Network, pixels: int, fields: int, parameters: int, *, periodic: bool, summaries: int = 0
) -> keras.Model:
    """Return an untrained network of the maps, and of so many fixed summaries as the channels of one pixel.

    Only periodic maps are padded by wrapping.
    """
    maps, fixed = keras.Input((pixels, pixels, fields)), [keras.Input((1, 1, summaries))] if summaries else []
    paper, convolved = network.architecture == "paper", network.architecture != "statistics"
    if paper:
        output = _paper(maps, fixed, network, 2 * parameters, periodic)
    else:
        learned = _pooled(maps, network, periodic) if convolved else []
        output = _dense(learned, fixed, network, 2 * parameters)
    mean, width = ops.split(output, 2, axis=1)
    moments = [mean, ops.square(width)] if paper else [0.5 + 0.3 * mean, 0.2 * ops.softplus(width) + 1e-4]
    return keras.Model([maps] * convolved + fixed, ops.stack(moments, axis=1), name=network.architecture)


def moment_loss(truth: Any, moments: Any) -> Any:
    """Return the paper's loss of a whole batch, which is least at the posterior's mean and deviation."""
    squared = ops.square(moments[:, 0] - truth)
    spread = ops.square(squared - ops.square(moments[:, 1]))
    return ops.mean(ops.log(ops.mean(squared, axis=0)) + ops.log(ops.mean(spread, axis=0)))


def list_layers(network: keras.Model) -> list[dict[str, Any]]:
    """Return the input and each layer with a kernel, for the model's card."""
    first = network.inputs[0]
    listed = [{"operation": "input", "side": first.shape[1], "channels": first.shape[-1]}]
    for layer in network.layers:
        if isinstance(layer, layers.Conv2D | layers.Dense):
            size = getattr(layer, "kernel_size", (1,))[0]
            operation = f"conv {size}\N{MULTIPLICATION SIGN}{size}" if size > 1 else "dense"
            shape = layer.output.shape
            listed.append(
                {"operation": operation, "side": shape[1] if size > 1 else 1, "channels": shape[-1]}
            )
    return listed


def _convolved(maps: Any, channels: int, periodic: bool, initializer: Any = "he_normal") -> Any:
    convolution = layers.Conv2D(
        channels, 3, padding="valid" if periodic else "same", kernel_initializer=initializer
    )
    return convolution(Wrap()(maps) if periodic else maps)


def _paper(maps: Any, fixed: list[Any], network: Network, outputs: int, periodic: bool) -> Any:
    """Blocks halve the side until it is below 8, so that maps of 256 pixels get the paper's six."""

    def activated(maps: Any) -> Any:
        return ops.leaky_relu(layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(maps), SLOPE)

    channels = 2 * network.width
    while maps.shape[1] >= 8:
        maps = _convolved(maps, channels, periodic)
        maps = activated(maps) if channels > 2 * network.width else ops.leaky_relu(maps, SLOPE)
        maps = activated(_convolved(maps, channels, periodic))
        maps = activated(layers.Conv2D(channels, 2, 2, kernel_initializer="he_normal")(maps))
        channels *= 2
    maps = activated(layers.Conv2D(channels, maps.shape[1], kernel_initializer="he_normal")(maps))
    hidden = layers.Dropout(network.dropout)(
        layers.Flatten(name=FEATURES)(ops.concatenate([maps, *fixed], axis=-1))
    )
    hidden = ops.leaky_relu(layers.Dense(channels // 2, kernel_initializer="he_normal")(hidden), SLOPE)
    return layers.Dense(outputs, kernel_initializer="he_normal", dtype="float32")(
        layers.Dropout(network.dropout)(hidden)
    )


def _pooled(maps: Any, network: Network, periodic: bool) -> list[Any]:
    """Average local features over the map at every scale, since no place in it is special."""
    small = keras.initializers.VarianceScaling(0.5)
    maps = _convolved(maps, network.width, periodic)
    scales = [active := ops.relu(maps)]
    while maps.shape[1] >= 16 or len(scales) < 2:
        maps = layers.Conv2D(2 * network.width, 2, 2, kernel_initializer="he_normal")(active)
        maps += _convolved(ops.relu(maps), 2 * network.width, periodic, small)
        scales.append(active := ops.relu(maps))
    # In float16 the number of pixels overflows from 256 a side, and the gradient becomes zero.
    return [ops.mean(ops.cast(scale, "float32"), axis=(1, 2), keepdims=True) for scale in scales]


def _dense(learned: list[Any], fixed: list[Any], network: Network, outputs: int) -> Any:
    """Two dense layers on the summaries, each of which is one pixel with many channels."""
    hidden = layers.Identity(name=FEATURES)(ops.concatenate([*learned, *fixed], axis=-1))
    small = keras.initializers.VarianceScaling(0.5)
    for _ in range(2):  # as convolutions, which the optimiser treats better than dense layers
        hidden = ops.silu(layers.Conv2D(8 * network.width, 1)(layers.Dropout(network.dropout)(hidden)))
    return layers.Dense(outputs, kernel_initializer=small, dtype="float32")(layers.Flatten()(hidden))
