"""The U-Net that learns what the Gaussian transport lacks: the cosmic web, haloes, and the flow that they drive."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution
from darkmap.learn.tensors import Tensor
from darkmap.local.network.compact import Unfold
from darkmap.local.network.moments import COARSE, FINE, VIEWS

FIELDS = FINE + COARSE
CLOCK = (1, 1, 1, 9)  # the shape of the time's features


def clock_of(time: Tensor) -> Tensor:
    """Return smooth features of the time."""
    angles = ops.log(time / (1 - time)) * np.array([0.25, 0.5, 1, 2], np.float32)
    return ops.concatenate([ops.sin(angles), ops.cos(angles), 2 * time - 1], axis=-1)


def build_denoiser(width: int) -> keras.Model:
    """Return the U-Net, which takes cubes of any side. It gives a drift, and a factor for the whitened state."""
    shapes = {"views": (None,) * 3 + (VIEWS,), "context": (None,) * 3 + (width,), "clock": CLOCK}
    inputs = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    clock = keras.layers.Dense(64, "silu")(inputs["clock"])

    def timed(cube: Any) -> Any:
        scale, shift = ops.split(
            keras.layers.Dense(2 * cube.shape[-1], kernel_initializer="zeros")(clock), 2, axis=-1
        )
        return ops.silu(cube * (1 + scale) + shift)

    def residual(cube: Any, sizes: Sequence[int]) -> Any:
        change = _normalised(cube)
        for size in sizes:
            change = Convolution(cube.shape[-1], size, gain=0.7)(timed(change))
        return cube + change

    fine = residual(Convolution(width, 1)(inputs["views"]) + inputs["context"], (3, 1))
    middle = residual(Convolution(2 * width, 2, 2)(fine), (3, 1))
    coarse = residual(Convolution(2 * width, 2, 2)(middle), (3, 3))
    middle = residual(middle + Unfold()(Convolution(16 * width, 1, gain=0.3)(coarse)), (3, 1))
    fine = residual(fine + Unfold()(Convolution(8 * width, 1, gain=0.3)(middle)), (3, 3))
    return keras.Model(
        inputs, Convolution(2 * FIELDS, 1, gain=0.01)(timed(_normalised(fine))), name="denoiser"
    )


def _normalised(cube: Any) -> Any:
    """Without this, training diverges. Each voxel stands alone, so a patch and a whole cube are treated alike."""
    return cube * ops.rsqrt(ops.mean(ops.square(cube), axis=-1, keepdims=True) + 0.1)


def drift_of(output: Tensor, views: Tensor) -> Tensor:
    """Return the drift that the denoiser's output stands for."""
    offset, factor = ops.split(ops.cast(output, "float32"), 2, axis=-1)
    return offset + factor * views[..., :FIELDS]
