"""The fields that the sampler draws, and the trunk's means and errors that standardise them.

There is a fine field, the density, and a coarse one at half the resolution: the three velocities and the smoothed
density. A cluster's mass is far better known than any of its voxels, so the smoothed density has an error of its own.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from darkmap.fields.cubes import voxel_positions
from darkmap.fields.logarithms import LN10
from darkmap.learn.backend import ops
from darkmap.learn.tensors import Tensor, filter_axes, fold
from darkmap.local.network.compact import refinement
from darkmap.local.network.losses import halved

Pair = Sequence[Tensor]  # the fine field and the coarse one, with the channel first

FINE, COARSE = 8, 4  # their channels at half resolution
VIEWS = 3 * FINE + 2 * COARSE
SMOOTHING = 2.0  # voxels
USUAL_MASS_ERROR = 0.25  # dex
# Above the knee, the density's logarithm gives way to a root, so that a small error cannot double a cluster.
KNEE, ROOT = 200.0, 3.0


def transformed(density: Tensor) -> Tensor:
    """Return log10 of a positive density where it is low, and a multiple of its root where it is high."""
    root = (density / KNEE) ** (1 / ROOT)
    return (ROOT * (root + ops.log(-ops.expm1(-root))) + math.log(KNEE)) / LN10


def untransformed(value: Tensor) -> Tensor:
    """Invert `transformed`."""
    return KNEE * ops.softplus((LN10 * value - math.log(KNEE)) / ROOT) ** ROOT


class Moments:
    """The centres and the errors of both fields. No gradient reaches the trunk's means through here."""

    def __init__(self, found: Mapping[str, Tensor], floor: float) -> None:
        self.floor = floor
        typical, self.expected = ops.split(ops.exp(LN10 * ops.stop_gradient(found["mean"])), 2, axis=1)
        log_error, shift = ops.split(found["spread"], 2, axis=1)
        along, across, log_mass_error, mass_shift = ops.split(
            channels_first(found["coarse_spread"]), 4, axis=1
        )
        self.centre, self.mass_centre = (
            transformed(typical + floor) + shift,
            self._log_mass(self.expected) + mass_shift,
        )
        self.flow = channels_first(ops.stop_gradient(found["flow"]))
        self.error, self.along, self.across, self.mass_error = map(
            ops.exp, (log_error, along, across, log_mass_error)
        )
        position = np.moveaxis(voxel_positions(self.flow.shape[-1], 2.0), -1, 0)
        self.outward = (position / np.linalg.norm(position, axis=0)).astype(np.float32)

    def standardised(self, density: Tensor, flow: Tensor) -> Pair:
        """Return fields of zero mean and unit variance."""
        motion = self._scaled(channels_first(flow) - self.flow, 1 / self.along, 1 / self.across)
        mass = (self._log_mass(density[:, None]) - self.mass_centre) / self.mass_error
        return (transformed(density[:, None] + self.floor) - self.centre) / self.error, ops.concatenate(
            [motion, mass], axis=1
        )

    def surprise(self, fields: Pair) -> Pair:
        """Return minus the Gaussian log likelihood in each voxel of each field. It is least for the right errors."""
        motion, mass = ops.split(fields[1] ** 2 / 2, [3], axis=1)
        flow = ops.mean(motion, axis=1, keepdims=True) + ops.log(self.along * self.across**2) / 3
        # A large error would hide a wrong centre from the likelihood, so the plain square counts too.
        smoothed = mass * (1 + (self.mass_error / USUAL_MASS_ERROR) ** 2) + ops.log(self.mass_error)
        return fields[0] ** 2 / 2 + ops.log(self.error), flow + smoothed

    def physical(self, fields: Pair) -> tuple[Tensor, Tensor]:
        """Invert `standardised`. Where the two fields disagree, the smoothed density says how much matter there is."""
        density = ops.relu(untransformed(self.centre + self.error * fields[0]) - self.floor)
        motion, mass = ops.split(fields[1], [3], axis=1)
        lacking = self.mass_centre + self.mass_error * mass - self._log_mass(density)
        density *= ops.exp(LN10 * filter_axes(lacking, refinement(density.shape[-1])))
        return density[:, 0], channels_last(self.flow + self._scaled(motion, self.along, self.across))

    def stacked(self, fine: Pair, coarse: Pair) -> Tensor:
        """Return the denoiser's input, from the `views` of each field. The whitened states come first."""
        guess = ops.stop_gradient(self.centre + self.error * fine[1])
        views = (channels_last(coarse[1]), folded(fine[1]), folded(guess))
        return ops.concatenate([folded(fine[0]), channels_last(coarse[0]), *views], axis=-1)

    def _log_mass(self, density: Tensor) -> Tensor:
        return ops.log(halved(density, SMOOTHING) + self.floor) / LN10

    def _scaled(self, vectors: Tensor, along: Tensor, across: Tensor) -> Tensor:
        radial = ops.sum(vectors * self.outward, axis=1, keepdims=True) * self.outward
        return across * vectors + (along - across) * radial


def channels_first(cube: Tensor) -> Tensor:
    """Move the channel after the batch."""
    return ops.transpose(cube, (0, 4, 1, 2, 3))


def channels_last(cube: Tensor) -> Tensor:
    """Invert `channels_first`."""
    return ops.transpose(cube, (0, 2, 3, 4, 1))


def folded(field: Tensor) -> Tensor:
    """Return a fine field as eight channels at half the resolution."""
    return fold(field[:, 0, ..., None])
