"""Training by conditional flow matching (Lipman et al. 2023), of the density and the flow together.

`moments` standardises the fields, `gaussian_flow` carries noise to a Gaussian like them, and `denoiser` learns
the rest.
"""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.tensors import Tensor
from darkmap.local.network.denoiser import CLOCK, FIELDS, build_denoiser, clock_of, drift_of
from darkmap.local.network.gaussian_flow import Path, Spectrum, from_cosines, to_cosines
from darkmap.local.network.losses import halved, nearness
from darkmap.local.network.moments import SMOOTHING, VIEWS, Moments, channels_first, channels_last, folded
from darkmap.local.settings import Sampler

SLOPES = {"fine_spectrum": (2.0,), "coarse_spectrum": (3.5,) * 4}  # of the power laws from which they start
TIMES = (0.1, 1.4)  # the mean and the deviation of logit(t)
COARSE_WEIGHTS = (
    0.6,
    0.6,
    0.6,
    1.0,
)  # of the velocities and the smoothed density, beside 1 for each fine voxel
GAUSSIAN_WEIGHT = 0.1
DENSE = 10.0  # the expected density at which a voxel counts twice, since haloes hold the mass in few voxels
BANKED, LOTS = 2**21, 8


@keras.saving.register_keras_serializable("darkmap")
class Examples(keras.layers.Layer):
    """Draw patches of noisy states for the denoiser, and score the trunk's errors and the spectra."""

    def __init__(self, patch: int, floor: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.patch, self.floor = patch, floor

    def call(self, given: Mapping[str, Tensor]) -> dict[str, Tensor]:
        moments, bank = Moments(given, self.floor), ops.convert_to_tensor(_noise_bank())
        fields = moments.standardised(given["true_density"], given["true_flow"])
        modes, logs = (
            [to_cosines(ops.stop_gradient(field)) for field in fields],
            [given[name] for name in SLOPES],
        )
        importance = np.sqrt(nearness(fields[0].shape[-1])) * (1 + ops.sqrt(moments.expected / DENSE))
        importance /= ops.mean(importance, axis=(1, 2, 3, 4), keepdims=True)
        weighted = zip((importance, halved(importance, SMOOTHING)), moments.surprise(fields))
        gaussian = sum(ops.mean(weights * surprise, axis=(1, 2, 3, 4)) for weights, surprise in weighted)
        # Whittle's likelihood is greatest for the right power in each mode.
        for log, mode in zip(logs, modes):
            weights = _each_scale_alike(mode.shape[-1])
            gaussian += ops.mean(weights * (log + mode**2 * ops.exp(-log)), axis=(1, 2, 3, 4))

        half = fields[1].shape[-1]
        size, batch = min(self.patch // 2, half), ops.shape(fields[1])[0]
        importance = folded(importance)
        coarse = ops.mean(importance, axis=-1, keepdims=True) * np.array(COARSE_WEIGHTS, np.float32)
        importance = ops.concatenate([importance, coarse], axis=-1)
        examples = []
        for lots in ops.unstack(given["lots"], axis=1):
            time = ops.sigmoid(
                TIMES[0] + TIMES[1] * ops.reshape(ops.take(bank, lots[:, 0]), (-1, 1, 1, 1, 1))
            )
            views, drifts = [], []
            for log, mode, (first, second) in zip(logs, modes, ((1, 2), (3, 4))):
                index = ops.arange(math.prod(mode.shape[1:]), dtype="int32")
                noise = sum(
                    ops.take(bank, (index + lots[:, lot, None]) % BANKED) for lot in (first, second)
                ) / np.float32(2**0.5)
                path = Path(ops.stop_gradient(ops.exp(log)), time)
                state, drift = path.between(mode, ops.reshape(noise, (-1, *mode.shape[1:])))
                views.append(path.views(state))
                drifts.append(from_cosines(drift))
            whole = {
                "views": moments.stacked(*views),
                "context": given["context"],
                "drift": ops.concatenate([folded(drifts[0]), channels_last(drifts[1])], axis=-1),
                "importance": importance,
            }
            # Starts beyond the faces are moved onto them, so that the cube's edge is seen often enough.
            corner = lots[0, 5:] % (half - size + 2 * (size // 4) + 1) - size // 4
            corner = ops.pad(ops.clip(corner, 0, half - size), [(1, 1)])
            examples.append(
                {
                    name: ops.slice(cube, corner, (batch, size, size, size, cube.shape[-1]))
                    if size < half
                    else cube
                    for name, cube in whole.items()
                }
                | {"clock": clock_of(time)}
            )
        return {name: ops.concatenate([one[name] for one in examples]) for name in examples[0]} | {
            "gaussian": gaussian
        }

    def compute_output_shape(self, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, tuple[Any, ...]]:
        patch = (None, *[min(self.patch // 2, shapes["flow"][1])] * 3)
        channels = {"views": VIEWS, "context": shapes["context"][-1], "drift": FIELDS, "importance": FIELDS}
        return {name: (*patch, count) for name, count in channels.items()} | {
            "clock": (None, *CLOCK),
            "gaussian": (None,),
        }


@cache
def _noise_bank() -> np.ndarray:
    """Keras takes no seed from a batch, and a resumed training must repeat. So noise is read from this."""
    return np.random.default_rng(0).standard_normal(BANKED, np.float32)


def draw_lots(settings: Sampler, rng: np.random.Generator) -> np.ndarray:
    """Return the numbers that choose the time, the noise and the place of each training patch."""
    return rng.integers(BANKED, size=(settings.draws, LOTS), dtype=np.int32)


def _each_scale_alike(cells: int) -> np.ndarray:
    index = np.arange(cells, dtype=np.float32) ** 2
    weights = 1 / (8 + index[:, None, None] + index[:, None] + index) ** 1.5
    return weights / weights.mean()


@keras.saving.register_keras_serializable("darkmap")
class MatchingLoss(keras.layers.Layer):
    """Return each cube's loss: the squared error of its patches' drifts, and the Gaussian terms."""

    def __init__(self, draws: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.draws = draws

    def call(self, given: Mapping[str, Tensor]) -> Tensor:
        squares = given["importance"] * (drift_of(given["output"], given["views"]) - given["drift"]) ** 2
        matching = ops.mean(ops.reshape(ops.mean(squares, axis=(1, 2, 3, 4)), (self.draws, -1)), axis=0)
        return matching + GAUSSIAN_WEIGHT * given["gaussian"]

    def compute_output_shape(self, shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
        return shapes["gaussian"]


def with_sampler(trunk: keras.Model, settings: Sampler, floor: float) -> keras.Model:
    """Return the network as it is trained. It also takes the truth and `draw_lots`, and `samples` is its loss."""
    inputs = {name: keras.Input(cube.shape[1:], name=name) for name, cube in trunk.input.items()}
    found = trunk(inputs)
    more = {
        "true_density": keras.Input(found["mean"].shape[2:], name="true_density"),
        "true_flow": keras.Input(found["flow"].shape[1:], name="true_flow"),
        "lots": keras.Input((settings.draws, LOTS), dtype="int32", name="lots"),
    }
    shaped = (found["spread"], channels_first(found["flow"]))
    spectra = {
        name: Spectrum(slopes, name=name, dtype="float32")(field)
        for (name, slopes), field in zip(SLOPES.items(), shaped)
    }
    examples = Examples(settings.patch, floor, dtype="float32")(found | more | spectra)
    denoiser = build_denoiser(settings.width)
    output = denoiser({name: examples[name] for name in denoiser.input})
    loss = MatchingLoss(settings.draws, dtype="float32")(examples | {"output": output})
    return keras.Model(
        inputs | more, {"mean": found["mean"], "flow": found["flow"], "samples": loss}, name="compact"
    )
