"""A convolution with half the multiplications, by Winograd's minimal filtering along the first axis."""

import numpy as np

from darkmap.learn.backend import ops
from darkmap.learn.tensors import Tensor, mixed

TILE = 4  # outputs that are found together. More would save little, and lose digits
POINTS = (0, 1, -1, 0.5, -2)  # at which the polynomials are evaluated, with infinity


def winograd(cube: Tensor, kernel: Tensor, stride: int) -> Tensor:
    """Convolve without padding, for at most three taps in each stride and an output of whole tiles."""
    (_, side, _, _, inputs), size, outputs = cube.shape, kernel.shape[0], kernel.shape[-1]
    count = (side - size) // stride + 1
    of_data, of_taps, of_products = _transforms(size, stride)
    terms, tiles = len(of_data), count // TILE
    spread = np.zeros((terms, tiles, side))
    for tile in range(tiles):
        spread[:, tile, TILE * stride * tile :][:, : of_data.shape[1]] = of_data
    data = mixed(spread.reshape(-1, side), cube, side**2 * inputs)
    data = ops.unstack(ops.reshape(data, (-1, terms, tiles, *cube.shape[2:])), axis=1)
    taps = ops.unstack(
        ops.reshape(mixed(of_taps, kernel, size**2 * inputs * outputs), (terms, *kernel.shape[1:]))
    )
    products = [
        ops.conv(ops.reshape(planes, (-1, *cube.shape[2:])), part, stride) for planes, part in zip(data, taps)
    ]
    result = mixed(of_products, ops.stack(products, axis=1), count**2 * outputs)
    return ops.reshape(result, (-1, count, count, count, outputs))


def _transforms(size: int, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return B, G and A, for which a tile is A [(B data) x (G taps)]. A stride splits the taps into phases."""
    of_data, of_taps, of_products = [], [], []
    for phase in range(stride):
        taps, data = (np.eye(length)[phase::stride] for length in (size, stride * (TILE - 1) + size))
        of_data.append(np.linalg.inv(_evaluation(len(data), len(data))).T @ data)
        of_taps.append(_evaluation(len(data), len(taps)) @ taps)
        of_products.append(_evaluation(len(data), TILE))
    return np.vstack(of_data), np.vstack(of_taps), np.vstack(of_products).T


def _evaluation(points: int, coefficients: int) -> np.ndarray:
    return np.vstack(
        [np.vander(POINTS[: points - 1], coefficients, increasing=True), np.eye(coefficients)[-1]]
    )
