"""Each architecture with its loss, and what its output means."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution, Tensor
from darkmap.local.compact_network import build_compact_network
from darkmap.local.paper_network import build_paper_network
from darkmap.local.settings import Method

MEAN_WEIGHT = 0.05  # of the mean density's loss, beside the squared error of the logarithm


def build_network(method: Method, channels: int) -> keras.Model:
    """Return an untrained network."""
    cells, network = method.cube.cells, method.network
    if network.architecture == "paper":
        return build_paper_network(cells, channels, width=network.width, depth=network.depth)
    return build_compact_network(
        cells, channels, width=network.width, depth=network.depth, limit=network.log_scale
    )


def list_layers(network: keras.Model) -> list[dict[str, Any]]:
    """Return the input, the output of each spatial convolution and the output, for the model's card."""

    def entry(operation: str, side: int, channels: int) -> dict[str, Any]:
        return {"operation": operation, "side": side, "channels": channels}

    cells = network.input_shape[1]
    entries = [entry("input", cells, network.input_shape[-1])]
    for layer in network.layers:
        if isinstance(layer, Convolution) and layer.size > 1:
            side = layer.output.shape[1]
            change = "down, " if layer.stride > 1 else "up, " if side > entries[-1]["side"] else ""
            entries.append(entry(f"{change}conv {layer.size}\N{SUPERSCRIPT THREE}", side, layer.filters))
    return [
        *(entries[:-1] if entries[-1]["side"] == cells else entries),
        entry("output", cells, network.output_shape[1]),
    ]


def loss_of(method: Method) -> Callable[[Tensor, Tensor], Tensor]:
    """Return the loss of each sample, given the true density and the network's output."""

    def loss(density: Tensor, output: Tensor) -> Tensor:
        truth = ops.log(ops.maximum(density, method.cube.floor)) / math.log(10)
        if method.network.architecture == "paper":
            error = ops.square(output[:, 0] - truth / method.network.log_scale)
        else:
            mean_log, log_mean = ops.unstack(output, axis=1)
            # Tweedie's deviance of power 1.5 is least at the mean, and is led by neither voids nor clusters.
            root = ops.exp(log_mean * (math.log(10) / 2))
            error = (
                ops.square(mean_log - truth) + MEAN_WEIGHT * 4 * ops.square(root - ops.sqrt(density)) / root
            )
        return ops.mean(error, axis=(1, 2, 3))

    return loss


def decode(method: Method, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of log10(density), and the density. The paper's density is ten to that mean."""
    if method.network.architecture == "paper":
        output = output * np.float32(method.network.log_scale)
    return output[:, 0], np.exp(output[:, -1] * np.float32(math.log(10)))
