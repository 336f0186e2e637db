"""Learning rates as functions of the step."""

import math

from darkmap.learn.settings import Training

WARM_UP = 0.05  # share of a cosine schedule


def learning_rate(settings: Training, step: int) -> float:
    """Return the rate of the mini-batch `step`, counted from 0."""
    if settings.schedule == "constant":
        return settings.learning_rate
    if settings.schedule == "inverse":
        return settings.learning_rate / (1 + settings.rate_decay * step)
    if settings.schedule == "triangular":
        phase = step % settings.cycle_steps / settings.cycle_steps
        height = 2 * min(phase, 1 - phase)
    else:
        elapsed = (step + 0.5) / settings.steps
        height = min(elapsed / WARM_UP, 1) * (1 + math.cos(math.pi * elapsed)) / 2
    return settings.lowest_rate + (settings.learning_rate - settings.lowest_rate) * height
