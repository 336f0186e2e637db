"""A galaxy's distance and the velocity of its halo, from a small network that weighs the nodes of its sight line."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from darkmap.local.outer.sight_lines import Nodes
from darkmap.local.statistics.intervals import CHANCES

OUTPUTS = 3  # a correction of the log probability and one of the flow, and the log scatter about that
SPEED_UNIT = 150.0  # km/s
SOLUTIONS = 3
# Two peaks are separate solutions if the density between them falls below this share of the lower one.
DIP, LEAST_PROBABILITY = 0.7, 0.02


def mixture(xp: Any, output: Any, first_guess: Any, flow: Any) -> tuple[Any, Any, Any]:
    """Return each node's log probability, and the velocity's mean and variance. `xp` is numpy or keras.ops."""
    odds = first_guess + output[..., 0]
    odds = odds - xp.max(odds, axis=-1, keepdims=True)
    log_chance = odds - xp.log(xp.sum(xp.exp(odds), axis=-1, keepdims=True))
    chance, speed = xp.exp(log_chance), flow + SPEED_UNIT * output[..., 1]
    mean = xp.sum(chance * speed, axis=-1)
    scatter = SPEED_UNIT * xp.exp(2 * xp.tanh(output[..., 2] / 2))
    return log_chance, mean, xp.sum(chance * (scatter**2 + (speed - mean[:, None]) ** 2), axis=-1)


def posterior(weights: Sequence[np.ndarray], nodes: Nodes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each node's probability, and the velocity's mean and variance. Kernels and biases alternate."""
    values = nodes.features.reshape(-1, nodes.features.shape[-1])
    for layer in range(0, len(weights), 2):
        values = (np.maximum(values, 0, out=values) if layer else values) @ weights[layer]
        values += weights[layer + 1]
    log_chance, mean, variance = mixture(
        np, values.reshape(*nodes.flow.shape, OUTPUTS), nodes.first_guess, nodes.flow
    )
    return np.exp(log_chance), mean, variance


def quantiles(edges: np.ndarray, chance: np.ndarray) -> dict[str, np.ndarray]:
    """Return the median and the bounds of `intervals`, for a density that is even within each node."""
    below, rows, found = np.cumsum(chance, axis=1), np.arange(len(chance)), {}
    for name, share in CHANCES.items():
        node = np.sum(below < share, axis=1)
        beyond = (below[rows, node] - share) / chance[rows, node]
        found[name] = edges[rows, node + 1] - beyond * (edges[rows, node + 1] - edges[rows, node])
    return found


@numba.njit(cache=True, nogil=True)
def solutions(edges: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the median and the probability of each line's likeliest peaks, from the nearest. NaN pads them."""
    places, shares = np.full((len(chance), SOLUTIONS), np.nan), np.full((len(chance), SOLUTIONS), np.nan)
    for line in range(len(chance)):
        density = chance[line] / np.maximum(np.diff(edges[line]), 1e-6)
        below = np.concatenate((np.zeros(1), np.cumsum(chance[line].astype(np.float64))))
        cuts, peak, lowest = [0], 0, 0
        for node in range(len(density)):
            if density[lowest] < DIP * min(density[peak], density[node]):
                cuts.append(lowest)
                peak = lowest = node
            elif density[node] > density[peak]:
                peak = lowest = node
            elif density[node] < density[lowest]:
                lowest = node
        ends = below[np.append(np.array(cuts), len(density))]
        masses = np.diff(ends)
        kept = np.sort(np.argsort(-masses)[: min(SOLUTIONS, np.sum(masses > LEAST_PROBABILITY))])
        for column, part in enumerate(kept):
            places[line, column] = np.interp(ends[part] + masses[part] / 2, below, edges[line])
            shares[line, column] = masses[part] / masses[kept].sum()
    return places, shares
