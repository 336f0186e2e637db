"""The one training loop. Batches are a function of the step, so a resumed run equals an unbroken one."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.learn.backend import keras, on_tensorflow_cpu
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.schedules import learning_rate
from darkmap.learn.settings import Training
from darkmap.progress import progress
from darkmap.threads import prefetched, thread_count

Batch = tuple[np.ndarray, np.ndarray]
SAVE_INTERVAL = 600.0  # seconds of work that a kill can cost within an epoch

log = logging.getLogger(__name__)


@dataclass
class Position:
    """How far a training has come."""

    step: int = 0
    seconds: float = 0.0
    loss_sum: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)


def fit(
    network: keras.Model,
    loss: Callable[[Any, Any], Any],
    batch_at: Callable[[int], Batch],
    validation: Callable[[], Iterable[Batch]],
    settings: Training,
    checkpoints: Checkpoints,
) -> list[dict[str, float]]:
    """Train, or resume, and return a row of history for each epoch.

    `checkpoints` then holds the weights named min_validation, min_training and last.
    """
    optimizer = keras.optimizers.Adam(
        settings.learning_rate, epsilon=1e-7, global_clipnorm=settings.clip_norm
    )
    network.compile(optimizer, loss, jit_compile=not on_tensorflow_cpu())
    network.optimizer.build(network.trainable_variables)
    state = [*network.variables, *network.optimizer.variables]
    position = Position()
    if checkpoints.has("state"):
        position = Position(**checkpoints.restore("state", state))
        log.info("Resuming at step %d of %d", position.step, settings.steps)

    batches = prefetched(batch_at, range(position.step, settings.steps), workers=max(thread_count() // 2, 1))
    saved = clock = time.monotonic()
    for inputs, targets in progress(batches, "training steps", settings.steps, done=position.step):
        network.optimizer.learning_rate = learning_rate(settings, position.step)
        position.loss_sum += float(network.train_on_batch(inputs, targets))
        position.step += 1
        position.seconds += time.monotonic() - clock
        if not math.isfinite(position.loss_sum):
            raise InputError(f"The loss diverged at step {position.step}. Lower training.learning_rate.")
        epoch_ended = position.step % settings.steps_per_epoch == 0
        if epoch_ended:
            _end_epoch(network, validation, settings, position, checkpoints)
        if epoch_ended or time.monotonic() - saved > SAVE_INTERVAL:
            checkpoints.save("state", state, asdict(position))
            saved = time.monotonic()
        clock = time.monotonic()
    checkpoints.save("last", network.weights)
    return position.history


def _end_epoch(
    network: keras.Model,
    validation: Callable[[], Iterable[Batch]],
    settings: Training,
    position: Position,
    checkpoints: Checkpoints,
) -> None:
    losses, sizes = zip(*((float(network.test_on_batch(x, y)), len(x)) for x, y in validation()))
    row = {
        "epoch": len(position.history) + 1,
        "training_loss": position.loss_sum / settings.steps_per_epoch,
        "validation_loss": float(np.average(losses, weights=sizes)),
        "seconds": position.seconds,
    }
    for kind in ("training", "validation"):
        if all(row[f"{kind}_loss"] < earlier[f"{kind}_loss"] for earlier in position.history):
            checkpoints.save(f"min_{kind}", network.weights)
    position.history.append(row)
    position.loss_sum = 0.0
    log.info("epoch %(epoch)d: training loss %(training_loss).5g, validation loss %(validation_loss).5g", row)
