"""A galaxy's distance and the velocity of its halo, from a small network that weighs the nodes of its sight line."""

from collections.abc import Sequence
from typing import Any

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


def _quantile(edges: np.ndarray, chance: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """Return the distance below which each line has this probability, which is even within each node."""
    below, rows = np.cumsum(chance, axis=1), np.arange(len(chance))
    node = np.sum(below[:, :-1] < np.reshape(share, (-1, 1)), axis=1)
    beyond = (below[rows, node] - share) / np.maximum(chance[rows, node], 1e-30)
    return np.asarray(edges[rows, node + 1] - beyond * (edges[rows, node + 1] - edges[rows, node]))


def quantiles(edges: np.ndarray, chance: np.ndarray) -> dict[str, np.ndarray]:
    """Return the median and the bounds that `intervals` names."""
    return {name: _quantile(edges, chance, share) for name, share in CHANCES.items()}


def equally_likely(edges: np.ndarray, chance: np.ndarray, count: int) -> np.ndarray:
    """Return so many distances of each line, each at the middle of an equal share of its probability."""
    return np.stack([_quantile(edges, chance, (index + 0.5) / count) for index in range(count)], axis=1)


def solutions(edges: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the median and the probability of each line's likeliest peaks, from the nearest. NaN pads them."""
    density, (lines, nodes) = chance / np.maximum(np.diff(edges), 1e-6), chance.shape
    rows, cuts = np.arange(lines), np.zeros(chance.shape, int)
    peak, dip, lowest = density[:, 0], density[:, 0], np.zeros(lines, int)
    for node, value in enumerate(density.T):
        parted = dip < DIP * np.minimum(peak, value)
        cuts[rows[parted], lowest[parted]] = 1
        risen = parted | (value > peak)
        lowest = np.where(risen | (value < dip), node, lowest)
        peak, dip = np.where(risen, value, peak), np.where(risen, value, np.minimum(dip, value))
    part = nodes * rows[:, None] + np.cumsum(cuts, axis=1)
    masses = np.bincount(part.ravel(), chance.ravel(), lines * nodes).reshape(lines, nodes)
    likeliest = np.argsort(-masses, axis=1)[:, :SOLUTIONS]
    # The last part of a line is always empty, so it stands for the solutions that are lacking.
    kept = np.sort(
        np.where(masses[rows[:, None], likeliest] > LEAST_PROBABILITY, likeliest, nodes - 1), axis=1
    )
    shares, middles = (
        values[rows[:, None], kept] for values in (masses, np.cumsum(masses, axis=1) - masses / 2)
    )
    places = np.stack([_quantile(edges, chance, middle) for middle in middles.T], axis=1)
    lacking = np.where(kept == nodes - 1, np.nan, 0)
    return places + lacking, shares / shares.sum(axis=1, keepdims=True) + lacking
