"""Each architecture, and what its output means."""

from typing import Any

import numpy as np

from darkmap.fields.logarithms import exp10
from darkmap.learn.backend import keras
from darkmap.learn.convolution import Convolution
from darkmap.local.features.channels import Reader
from darkmap.local.network.compact import SHORTCUT, build_trunk
from darkmap.local.network.flow_matching import with_sampler
from darkmap.local.network.paper import build_paper_network
from darkmap.local.settings import Method


def build_network(channels: Reader) -> keras.Model:
    """Return an untrained network, whose inputs and outputs are named."""
    network, cells = channels.method.network, channels.method.cube.cells
    if network.architecture == "paper":
        bare = build_paper_network(
            cells, len(channels.names["galaxies"]), width=network.width, depth=network.depth
        )
        return keras.Model({"galaxies": bare.input}, {"mean": bare.output}, name=bare.name)
    context = network.sampler.width * network.posterior
    trunk = build_trunk(
        channels.shapes, width=network.width, depth=network.depth, limit=network.log_scale, context=context
    )
    return with_sampler(trunk, network.sampler, channels.method.cube.floor) if network.posterior else trunk


def trunk_of(network: keras.Model) -> keras.Model:
    """Return the part of a network that needs no noise."""
    return network.get_layer("trunk") if "samples" in network.output else network


def list_layers(network: keras.Model) -> list[dict[str, Any]]:
    """Return the input, the output of each spatial convolution and the output, for the model's card."""

    def entry(operation: str, side: int, channels: int) -> dict[str, Any]:
        return {"operation": operation, "side": side, "channels": channels}

    network = trunk_of(network)
    _, cells, _, _, channels = network.input["galaxies"].shape
    entries = [entry("input", cells, channels)]
    for layer in network.layers:
        if isinstance(layer, Convolution) and layer.size > 1 and layer.name != SHORTCUT:
            side = layer.output.shape[1]
            change = "down, " if layer.stride > 1 else "up, " if side > entries[-1]["side"] else ""
            entries.append(entry(f"{change}conv {layer.size}\N{SUPERSCRIPT THREE}", side, layer.filters))
    return [
        *(entries[:-1] if entries[-1]["side"] == cells else entries),
        entry("output", cells, network.output["mean"].shape[1]),
    ]


def decode(method: Method, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of log10(density), and the density. The paper's density is ten to that mean."""
    if method.network.architecture == "paper":
        output = output * np.float32(method.network.log_scale)
    return output[0], exp10(output[-1])
