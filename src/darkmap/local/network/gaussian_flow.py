"""The part of flow matching that is known exactly: the transport of white noise to a Gaussian field.

A state x = t z + (1 - t) e lies between the noise e and the standardised truth z. If z were Gaussian with the spectrum
S, each cosine mode of x would have the variance t^2 S + (1 - t)^2, and would keep its value over the root of that.
So states are held as these whitened modes, and a network learns only the drift that the Gaussian lacks.

Fields have the shape (batch, channels, n, n, n), and times the shape (batch, 1, 1, 1, 1).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.fft import dct

from darkmap.learn.backend import keras, ops
from darkmap.learn.tensors import Tensor, filter_axes

KNOTS = 12
GAIN = 4.0  # by which the spectrum learns faster than other weights


def to_cosines(fields: Tensor) -> Tensor:
    """Return the orthonormal cosine transform, which suits a cube that is not periodic."""
    return filter_axes(fields, dct(np.eye(fields.shape[-1]), axis=0, norm="ortho"))


def from_cosines(modes: Tensor) -> Tensor:
    """Invert `to_cosines`."""
    return filter_axes(modes, dct(np.eye(modes.shape[-1]), axis=0, norm="ortho").T)


@keras.saving.register_keras_serializable("darkmap")
class Spectrum(keras.layers.Layer):
    """The learned logarithm of S on the input's grid: for each channel, a broken power law in k."""

    def __init__(self, slopes: Sequence[float], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.slopes = slopes

    def build(self, shape: tuple[int, ...]) -> None:
        index = np.arange(shape[-1], dtype=np.float32) ** 2
        log_k = np.log(2 + index[:, None, None] + index[:, None] + index) / 2
        self.start = np.stack(
            [-slope * log_k - np.log(np.mean(np.exp(-slope * log_k))) for slope in self.slopes]
        )
        self.place = (KNOTS - 1) * (log_k - log_k.min()) / np.ptp(log_k)
        self.knots = self.add_weight((len(self.slopes), KNOTS), "zeros", name="knots")

    def call(self, field: Tensor) -> Tensor:
        place = ops.convert_to_tensor(self.place)
        shares = ops.relu(1 - ops.abs(place - np.arange(KNOTS, dtype=np.float32)[:, None, None, None]))
        change = ops.matmul(self.knots, ops.reshape(shares, (KNOTS, -1)))
        return self.start + GAIN * ops.reshape(change, (1, *self.start.shape))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (1, len(self.slopes), *shape[2:])


@dataclass
class Path:
    """The Gaussian transport at one time."""

    power: Tensor
    time: Tensor

    def __post_init__(self) -> None:
        self.deviation = ops.sqrt(self.time**2 * self.power + (1 - self.time) ** 2)
        self.signal = self.time * self.power / self.deviation
        """Times a state, the Wiener estimate of z."""
        self.drift_unit = ops.sqrt(ops.mean(self.power / self.deviation**2, axis=(2, 3, 4), keepdims=True))

    def between(self, truth: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Return the state between the modes of a truth and of noise, and the drift that the Gaussian lacks."""
        state = (self.time * truth + (1 - self.time) * noise) / self.deviation
        drift = ((1 - self.time) * truth - self.time * self.power * noise) / self.deviation**2
        return state, drift / self.drift_unit

    def views(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """Return what the network sees of a state: the whitened field, and the Wiener estimate."""
        return from_cosines(state), from_cosines(self.signal * state)

    def rate(self, drift: Tensor) -> Tensor:
        """Return the state's change with time under a drift in real space."""
        return to_cosines(drift) * self.drift_unit / self.deviation
