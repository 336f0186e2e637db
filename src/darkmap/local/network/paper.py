"""The U-Net of Hong et al. (2021), figure 1."""

from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution, convolve
from darkmap.learn.tensors import Tensor, mixed, pad, unfold

# Which of the three taps (columns) reads each of the four voxels under a pair of outputs (rows).
_PAIR_TAPS = np.stack([np.eye(4, 3), np.eye(4, 3, -1)]).astype(np.float32)
NARROW = 8  # with fewer filters, a convolution is faster on blocks of 2^3 outputs


@keras.saving.register_keras_serializable("darkmap")
class UpConvolution(Convolution):
    """Repeat `coarse` twice along each axis, append `skip`, pad by reflection and convolve by 3^3.

    The repeated tensor is never formed. Each tap is applied to the coarse voxels, which is an eighth of the
    work, and its result is then repeated and shifted.
    """

    def __init__(self, filters: int, **kwargs: Any) -> None:
        super().__init__(filters, 3, **kwargs)

    def build(self, shapes: Any) -> None:
        super().build((shapes[0][-1] + shapes[1][-1],))

    def call(self, inputs: list[Tensor]) -> Tensor:
        coarse, skip = inputs
        upper, lower = ops.split(self.kernel, [coarse.shape[-1]], axis=3)
        skip = pad(skip, 1, 1, "reflect")
        fine = unfold(convolve(skip, _paired(lower), 2)) if self.filters < NARROW else convolve(skip, lower)
        return _of_repeated(coarse, upper) + fine + self.bias

    def compute_output_shape(self, shapes: Any) -> tuple[int, ...]:
        return (*shapes[1][:-1], self.filters)


def _of_repeated(coarse: Tensor, kernel: Tensor) -> Tensor:
    side, (inputs, outputs) = coarse.shape[1], kernel.shape[-2:]
    taps = ops.matmul(
        ops.reshape(coarse, (-1, inputs)), ops.reshape(ops.moveaxis(kernel, 3, 0), (inputs, -1))
    )
    # Each tap's axis goes beside its spatial one, so that one matrix repeats, shifts and adds.
    taps = ops.transpose(ops.reshape(taps, (-1, side, side, 3, 3, 3 * outputs)), (0, 3, 1, 4, 2, 5))
    sources = np.pad(np.arange(side).repeat(2), 1, "reflect")
    spread = np.stack([np.eye(side)[sources[tap:][: 2 * side]] for tap in range(3)], axis=-1)
    for inner in (9 * side**2 * outputs, 3 * side * outputs, outputs):
        taps = mixed(spread.reshape(2 * side, -1), taps, inner)
    return ops.reshape(taps, (-1, *(2 * side,) * 3, outputs))


def _paired(kernel: Tensor) -> Tensor:
    """Return the 4^3 kernel, for a stride of 2, whose outputs `unfold` spreads over 2^3 voxels."""
    inputs, outputs = kernel.shape[-2:]
    mixing = np.einsum("aux,bvy,cwz->uvwabcxyz", *[_PAIR_TAPS] * 3).reshape(-1, 27)
    paired = ops.reshape(mixed(mixing, kernel, inputs * outputs), (64, 8, inputs, outputs))
    return ops.reshape(ops.transpose(paired, (0, 2, 1, 3)), (4, 4, 4, inputs, 8 * outputs))


def build_paper_network(cells: int, channels: int, *, width: int, depth: int) -> keras.Model:
    """Return the network, whose output of shape (batch, 1, n, n, n) lies between -1 and 1.

    The paper has a width of 128 and a depth of 5.
    """
    normalise = keras.layers.BatchNormalization  # its epsilon is the paper's 1e-3
    levels = [keras.Input((cells, cells, cells, channels), name="galaxies")]
    for level in range(depth):
        cube = normalise(name=f"down{level}_norm")(levels[-1]) if level else levels[-1]
        levels.append(ops.relu(Convolution(width << level, 5, 2, "reflect", name=f"down{level}")(cube)))
    cube = levels.pop()
    for level in reversed(range(depth)):
        # Repetition changes no channel's mean or variance, so the two parts are normalised apart.
        parts = [normalise(name=f"up{level}_norm")(cube), normalise(name=f"skip{level}_norm")(levels[level])]
        cube = UpConvolution(width << level - 1 if level else 1, name=f"up{level}")(parts)
        cube = ops.relu(cube) if level else keras.layers.Activation("tanh", dtype="float32")(cube)
    return keras.Model(
        levels[0], keras.layers.Reshape((1, cells, cells, cells), dtype="float32")(cube), name="paper"
    )
