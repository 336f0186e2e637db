"""The U-Net of Hong et al. (2021), figure 1."""

from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.convolution import Convolution, Tensor, convolve, pad, unfold

# Which of the three fine taps (columns) reads each of two coarse voxels (rows), for odd and even outputs.
_COARSE_TAPS = np.array([[[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 1]]], np.float32)
# The same for the four fine voxels under a pair of outputs.
_PAIR_TAPS = np.stack([np.eye(4, 3), np.eye(4, 3, -1)]).astype(np.float32)
NARROW = 8  # with fewer filters, a convolution is faster on blocks of 2^3 outputs


@keras.saving.register_keras_serializable("darkmap")
class UpConvolution(Convolution):
    """Repeat `coarse` twice along each axis, append `skip`, pad by reflection and convolve by 3^3.

    The repeated tensor is never formed. On it, the kernel equals eight 2^3 kernels on the coarse grid,
    which is 27/8 times less work, and reflection equals repeating the coarse grid's edge.
    """

    def __init__(self, filters: int, **kwargs: Any) -> None:
        super().__init__(filters, 3, **kwargs)

    def build(self, shapes: Any) -> None:
        super().build((shapes[0][-1] + shapes[1][-1],))

    def call(self, inputs: list[Tensor]) -> Tensor:
        coarse, skip = inputs
        upper, lower = self.kernel[..., : coarse.shape[-1], :], self.kernel[..., coarse.shape[-1] :, :]
        phases = convolve(pad(coarse, 1, 1, "symmetric"), _by_phase(upper, _COARSE_TAPS))
        skip = pad(skip, 1, 1, "reflect")
        if self.filters < NARROW:
            fine = unfold(convolve(skip, _by_phase(lower, _PAIR_TAPS), 2))
        else:
            fine = convolve(skip, lower)
        return unfold(phases)[:, 1:-1, 1:-1, 1:-1] + fine + self.bias

    def compute_output_shape(self, shapes: Any) -> tuple[int, ...]:
        return (*shapes[1][:-1], self.filters)


def _by_phase(kernel: Tensor, taps: np.ndarray) -> Tensor:
    """Return the kernel whose outputs `unfold` spreads over 2^3 voxels."""
    size, (inputs, outputs) = taps.shape[1], kernel.shape[-2:]
    mixing = np.einsum("aux,bvy,cwz->uvwabcxyz", taps, taps, taps).reshape(-1, 27)
    mixed = ops.matmul(ops.cast(mixing, kernel.dtype), ops.reshape(kernel, (27, -1)))
    mixed = ops.transpose(ops.reshape(mixed, (size**3, 8, inputs, outputs)), (0, 2, 1, 3))
    return ops.reshape(mixed, (size, size, size, inputs, 8 * outputs))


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
