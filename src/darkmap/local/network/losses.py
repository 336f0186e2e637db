"""What each output of a network is trained to be."""

import numpy as np

from darkmap.fields.cubes import voxel_radii
from darkmap.fields.logarithms import LN10
from darkmap.learn.backend import ops
from darkmap.learn.learner import Loss
from darkmap.learn.tensors import Tensor, filter_axes
from darkmap.local.settings import Method

# Beside the squared error of the logarithm: the mean density, the same smoothed, and the flow.
MEAN_WEIGHT, SMOOTHED_WEIGHT, FLOW_WEIGHT = 0.05, 1.0, 0.3


def losses_of(method: Method) -> dict[str, Loss]:
    """Return, for each output, the loss of each cube given the true density or flow."""
    floor = method.cube.floor

    def log(density: Tensor) -> Tensor:
        return ops.log(ops.maximum(density, floor)) / LN10

    def paper(density: Tensor, output: Tensor) -> Tensor:
        return ops.mean(ops.square(output[:, 0] - log(density) / method.network.log_scale), axis=(1, 2, 3))

    def mean(density: Tensor, output: Tensor) -> Tensor:
        mean_log, log_mean = ops.unstack(output, axis=1)
        # Tweedie's deviance of power 1.5 is least at the mean, and is led by neither voids nor clusters.
        root = ops.exp(log_mean * (LN10 / 2))
        deviance = 4 * ops.square(root - ops.sqrt(density)) / root
        # The gamma deviance is least at the mean too, and near it equals the squared error of the logarithm.
        ratio = (halved(halved(density)) + floor) / (halved(halved(root * root)) + floor)
        smoothed = 2 / LN10**2 * (ratio - 1 - ops.log(ratio))
        voxels = ops.square(mean_log - log(density)) + MEAN_WEIGHT * deviance
        return weighted_mean(voxels) + SMOOTHED_WEIGHT * weighted_mean(smoothed)

    def samples(_: Tensor, loss: Tensor) -> Tensor:
        """The sampler needs the truth as an input, so the network itself computes this loss."""
        return loss

    def flow(true: Tensor, output: Tensor) -> Tensor:
        return FLOW_WEIGHT * weighted_mean(ops.mean(ops.square(output - true), axis=-1))

    if method.network.architecture == "paper":
        return {"mean": paper}
    posterior = {"flow": flow, "samples": samples}
    return {"mean": mean} | (posterior if method.network.posterior else {})


def halved(cubes: Tensor, sigma: float = 1.2) -> Tensor:
    """Smooth the last three axes by a Gaussian of so many voxels, and keep every second voxel."""
    index = np.arange(cubes.shape[-1])
    weights = np.exp(-0.5 * ((index[::2, None] + 0.5 - index) / sigma) ** 2).round(4)
    return filter_axes(cubes, weights / weights.sum(axis=1, keepdims=True))


def nearness(cells: int) -> np.ndarray:
    """Return weights under which the voxels near the observer, which are few, count for more."""
    weights = 1 / (voxel_radii(cells, 2.0) ** 2 + 0.2**2)
    return (weights / weights.mean()).astype(np.float32)


def weighted_mean(cubes: Tensor) -> Tensor:
    """Average all but the first axis, by `nearness`."""
    return ops.mean(cubes * nearness(cubes.shape[-1]), axis=tuple(range(1, len(cubes.shape))))
