"""What each output of a network is trained to be."""

from itertools import pairwise

import numpy as np

from darkmap.fields.cubes import voxel_radii
from darkmap.fields.logarithms import LN10
from darkmap.learn.backend import ops
from darkmap.learn.learner import Loss
from darkmap.learn.tensors import Tensor, filter_axes
from darkmap.local.settings import Method

# Beside the squared error of the logarithm: the mean density, the same smoothed, and the flow.
MEAN_WEIGHT, SMOOTHED_WEIGHT, FLOW_WEIGHT = 0.05, 1.0, 0.3
FAIRNESS = 0.99  # at 1, a wild sample would cost nothing whenever the other is right
SAMPLE_WEIGHT, MASS_WEIGHT, BAND_WEIGHTS = 0.5, 0.3, (0.03, 0.08)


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
        ratio = (_halved(_halved(density)) + floor) / (_halved(_halved(root * root)) + floor)
        smoothed = 2 / LN10**2 * (ratio - 1 - ops.log(ratio))
        voxels = ops.square(mean_log - log(density)) + MEAN_WEIGHT * deviance
        return _average(voxels) + SMOOTHED_WEIGHT * _average(smoothed)

    def summaries(density: Tensor) -> list[Tensor]:
        """Return the fields whose distributions the samples must get right."""
        scales = [density, _halved(density)]
        while len(scales) < 4:
            scales.append(_halved(scales[-1]))
        # The local mean squares at successive scales differ by the power in the band between them.
        squares = [_halved(_halved(scales[0] ** 2)), _halved(scales[1] ** 2), scales[2] ** 2]
        bands = [ops.sqrt(ops.relu(fine - coarse) + 1) for fine, coarse in pairwise(squares)]
        logs = [ops.log(field + floor) / LN10 for field in (*scales, ops.sqrt(squares[0] + floor**2))]
        # Logarithms alone would let the few dense places count for nothing.
        return [
            *logs,
            *(MASS_WEIGHT * ops.sqrt(scale + floor) for scale in scales[1:]),
            *(weight * band for weight, band in zip(BAND_WEIGHTS, bands)),
        ]

    def samples(density: Tensor, drawn: Tensor) -> Tensor:
        return SAMPLE_WEIGHT * sum(map(_crps, summaries(density), summaries(drawn), strict=False))

    def flow(true: Tensor, output: Tensor) -> Tensor:
        return FLOW_WEIGHT * _average(ops.mean(ops.square(output - true), axis=-1))

    def flow_samples(true: Tensor, drawn: Tensor) -> Tensor:
        true, drawn = ops.moveaxis(true, -1, 1), ops.moveaxis(drawn, -1, 2)
        wide = _crps(_halved(_halved(true)), _halved(_halved(drawn)))
        return FLOW_WEIGHT * (_crps(true, drawn) + wide)

    if method.network.architecture == "paper":
        return {"mean": paper}
    posterior = {"flow": flow, "samples": samples, "flow_samples": flow_samples}
    return {"mean": mean} | (posterior if method.network.posterior else {})


def _crps(truth: Tensor, pair: Tensor) -> Tensor:
    """Return the fair continuous ranked probability score, which is least for samples of the true posterior."""
    first, second = ops.unstack(pair, axis=1)
    return _average(ops.abs(first - truth) + ops.abs(second - truth) - FAIRNESS * ops.abs(first - second)) / 2


def _halved(cubes: Tensor) -> Tensor:
    """Smooth the last three axes by a Gaussian of 1.2 voxels, and keep every second voxel."""
    index = np.arange(cubes.shape[-1])
    weights = np.exp(-0.5 * ((index[::2, None] + 0.5 - index) / 1.2) ** 2).round(4)
    return filter_axes(cubes, weights / weights.sum(axis=1, keepdims=True))


def _average(cubes: Tensor) -> Tensor:
    """Average all but the first axis. Voxels near the observer, which are few, count for more."""
    weights = 1 / (voxel_radii(cubes.shape[-1], 2.0) ** 2 + 0.2**2)
    weighted = cubes * (weights / weights.mean()).astype(np.float32)
    return ops.mean(weighted, axis=tuple(range(1, len(cubes.shape))))
