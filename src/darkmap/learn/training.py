"""The one training loop. Batches are a function of the step, so a resumed run equals an unbroken one."""

import logging
import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

import numpy as np

from darkmap.errors import InputError
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.devices import gpus
from darkmap.learn.learner import Batch, Learner
from darkmap.learn.schedules import learning_rate
from darkmap.progress import progress
from darkmap.threads import prefetched, thread_count

AHEAD = 4  # samples for each worker, which evens out their unequal costs
SAVE_INTERVAL = 600.0  # seconds of work that a kill can cost within an epoch

log = logging.getLogger(__name__)


class DivergedError(InputError):
    """The loss is no longer finite."""


@dataclass
class Position:
    """How far a training has come."""

    step: int = 0
    seconds: float = 0.0
    loss_sum: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)


def fit(
    learner: Learner,
    batch_at: Callable[[int], Batch],
    validation: Callable[[], float],
    checkpoints: Checkpoints,
) -> list[dict[str, float]]:
    """Train, or resume, and return a row of history for each epoch, with the loss that `validation` gives.

    `checkpoints` then holds the weights named min_validation, min_training and last. On SIGTERM, which
    Slurm sends at the time limit, the state is saved after the current step and the process exits.
    """
    settings, position = learner.settings, Position()
    if checkpoints.has("state"):
        position = Position(**checkpoints.restore("state", learner.state))
        log.info("Resuming at step %d of %d", position.step, settings.steps)

    saved = clock = time.monotonic()
    with _deferred(signal.SIGTERM) as terminated:
        for batch in batches_ahead(batch_at, position.step, settings.steps, settings.batch_size):
            position.loss_sum += learner.step(batch, learning_rate(settings, position.step))
            position.step += 1
            position.seconds += time.monotonic() - clock
            if not math.isfinite(position.loss_sum):
                raise DivergedError(
                    f"The loss diverged at step {position.step}. Lower training.learning_rate."
                )
            epoch_ended = position.step % settings.steps_per_epoch == 0
            if epoch_ended:
                _end_epoch(learner, validation, position, checkpoints)
            stopping = bool(terminated)
            if epoch_ended or stopping or time.monotonic() - saved > SAVE_INTERVAL:
                checkpoints.save("state", learner.state, asdict(position))
                saved = time.monotonic()
            if stopping:
                log.info("Stopped at step %d. A rerun resumes there.", position.step)
                raise SystemExit(128 + signal.SIGTERM)
            clock = time.monotonic()
    checkpoints.save("last", learner.network.weights)
    return position.history


def range_test(learner: Learner, batch_at: Callable[[int], Batch], rates: np.ndarray) -> list[float]:
    """Take a step at each of a rising series of learning rates, and return the losses until one diverges."""
    losses = []
    for batch, rate in zip(batches_ahead(batch_at, 0, len(rates), learner.settings.batch_size), rates):
        if not math.isfinite(loss := learner.step(batch, float(rate))):
            break
        losses.append(loss)
    return losses


def batches_ahead(batch_at: Callable[[int], Batch], first: int, stop: int, size: int) -> Iterator[Batch]:
    """Yield the batches of these steps, while other threads draw the next: half of them or, beside a GPU, all."""
    workers = thread_count() if gpus() else max(thread_count() // 2, 1)
    made = prefetched(batch_at, range(first, stop), workers=workers, ahead=math.ceil(AHEAD / size))
    return progress(made, "training steps", stop, done=first)


@contextmanager
def _deferred(number: signal.Signals) -> Iterator[list[int]]:
    """Yield a list that collects the signal, in place of its usual effect."""
    received: list[int] = []
    usual = signal.signal(number, lambda caught, _: received.append(caught))
    try:
        yield received
    finally:
        signal.signal(number, usual)


def _end_epoch(
    learner: Learner, validation: Callable[[], float], position: Position, checkpoints: Checkpoints
) -> None:
    row = {
        "epoch": len(position.history) + 1,
        "training_loss": position.loss_sum / learner.settings.steps_per_epoch,
        "validation_loss": validation(),
        "seconds": position.seconds,
    }
    for kind in ("training", "validation"):
        best = min(
            np.nan_to_num([earlier[f"{kind}_loss"] for earlier in position.history], nan=np.inf),
            default=np.inf,
        )
        if row[f"{kind}_loss"] < best or not position.history:
            checkpoints.save(f"min_{kind}", learner.network.weights)
    position.history.append(row)
    position.loss_sum = 0.0
    log.info("epoch %(epoch)d: training loss %(training_loss).5g, validation loss %(validation_loss).5g", row)
