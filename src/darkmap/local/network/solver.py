"""From noise to posterior samples."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from darkmap.learn.backend import keras, ops
from darkmap.learn.tensors import Tensor, unfold
from darkmap.local.network.denoiser import FIELDS, clock_of, drift_of
from darkmap.local.network.flow_matching import SLOPES
from darkmap.local.network.gaussian_flow import Path, from_cosines
from darkmap.local.network.moments import COARSE, FINE, Moments, channels_first

SOLVED_TIMES = (-3.2, 2.8)  # the range of logit(t) in which the denoiser is evaluated


def white_noise(cells: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return the input from which `Solver` makes one sample."""
    return {
        "fine_noise": rng.standard_normal((1, cells, cells, cells), np.float32),
        "coarse_noise": rng.standard_normal((COARSE, *(cells // 2,) * 3), np.float32),
    }


class Solver(keras.Model):
    """Carries noise to samples by the method of Adams and Bashforth, which needs one pass for each step."""

    def __init__(self, network: keras.Model, passes: int, floor: float) -> None:
        super().__init__(dtype="float32")
        self.trunk, self.denoiser = network.get_layer("trunk"), network.get_layer("denoiser")
        self.spectra, self.floor, self.built = [network.get_layer(name) for name in SLOPES], floor, True
        times = expit(np.linspace(*SOLVED_TIMES, passes))
        steps = np.diff(times, append=1)
        steps[0] += times[0]
        # How far the drift is extrapolated, to the middle of each step.
        ahead = np.append(0, steps[1:] / np.diff(times) / 2)
        self.schedule = np.stack(
            [times, np.append(times[1:], 1) - steps / 2, steps, ahead], axis=1, dtype=np.float32
        )

    def call(self, inputs: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """Take the noise with the trunk's inputs or its outputs. Those with a batch of one serve all samples."""
        states, found = [inputs["fine_noise"], inputs["coarse_noise"]], inputs
        if "context" not in inputs:
            shared = {name: inputs[name] for name in self.trunk.input}
            count = max(cube.shape[0] for cube in shared.values())
            found = self.trunk(
                {name: ops.broadcast_to(cube, (count, *cube.shape[1:])) for name, cube in shared.items()}
            )
        moments = Moments(found, self.floor)
        powers = [ops.exp(spectrum(state)) for spectrum, state in zip(self.spectra, states)]
        schedule = ops.reshape(self.schedule, (-1, 4, 1, 1, 1, 1, 1))

        def step(index: Tensor, carried: list[Tensor]) -> list[Tensor]:
            (*states, before), (time, middle, length, ahead) = carried, ops.unstack(schedule[index])
            views = moments.stacked(*(Path(power, time).views(state) for power, state in zip(powers, states)))
            now = drift_of(
                self.denoiser({"views": views, "context": found["context"], "clock": clock_of(time)}), views
            )
            fine, coarse = ops.split(now + ahead * (now - before), [FINE], axis=-1)
            drifts = (unfold(fine)[:, None, ..., 0], channels_first(coarse))
            rates = (Path(power, middle).rate(drift) for power, drift in zip(powers, drifts))
            return [*(state + length * rate for state, rate in zip(states, rates)), now]

        at_rest = ops.zeros((states[1].shape[0], *states[1].shape[2:], FIELDS))
        *states, _ = ops.fori_loop(0, len(self.schedule), step, [*states, at_rest])
        return moments.physical(
            [from_cosines(ops.sqrt(power) * state) for power, state in zip(powers, states)]
        )
