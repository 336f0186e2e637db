"""A network with its loss and optimiser, ready to take steps."""

import logging
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from darkmap.learn.backend import keras
from darkmap.learn.devices import Replicas, gpus, on_tensorflow_cpu, precision_policy
from darkmap.learn.muon import Muon
from darkmap.learn.settings import Training

Batch = tuple[Any, Any]  # inputs and targets: arrays, or dictionaries of them
Loss = Callable[[Any, Any], Any]

log = logging.getLogger(__name__)


def stacked[Item](items: list[Item]) -> Item:
    """Return the batch of some samples, which may be nested."""
    return keras.tree.map_structure(
        lambda *arrays: np.stack(arrays) if arrays[1:] else arrays[0][None], *items
    )


class Learner:
    """Trains on all of the job's GPUs, or on the named `devices`."""

    def __init__(
        self,
        build: Callable[[], keras.Model],
        loss: Loss | Mapping[str, Loss],
        settings: Training,
        seed: int,
        devices: list[str] | None = None,
    ) -> None:
        self.settings = settings
        self.replicas = Replicas(settings.batch_size, gpus() if devices is None else devices)
        policy, default = precision_policy(settings.precision), keras.config.dtype_policy()
        log.info("Training in %s on %s", policy, ", ".join(self.replicas.devices) or "the CPU")
        keras.utils.set_random_seed(seed)
        keras.config.set_dtype_policy(policy)
        try:
            with self.replicas.scope():
                self.network = build()
                kind = Muon if settings.optimizer == "muon" else keras.optimizers.Adam
                rule = kind(
                    settings.learning_rate,
                    settings.momentum,
                    epsilon=1e-7,
                    weight_decay=settings.weight_decay or None,
                    global_clipnorm=settings.clip_norm,
                )
                optimizer = keras.optimizers.LossScaleOptimizer(rule) if policy == "mixed_float16" else rule
                xla = not on_tensorflow_cpu() and not self.replicas.strategy
                self.network.compile(optimizer, loss, jit_compile=xla, auto_scale_loss=False)
                # Each output's loss has a tracker, whose variables replicas cannot create within a step.
                if isinstance(loss, Mapping):
                    self.network._compile_loss.build(self.network.output, self.network.output)
                optimizer.build(self.network.trainable_variables)
        finally:
            keras.config.set_dtype_policy(default)
        # The loss scale is left out, so that a run can resume on a GPU of another kind.
        self.state = [*self.network.variables, *rule.variables]

    def step(self, batch: Batch, rate: float) -> float:
        """Train on one batch, and return its loss."""
        self.network.optimizer.learning_rate = rate
        return self.replicas.train(self.network, *batch)

    def evaluate(self, batches: Iterable[Batch]) -> float:
        """Return the mean loss over all samples."""
        losses, sizes = [], []
        for inputs, targets in batches:
            losses.append(self.network.test_on_batch(inputs, targets, return_dict=True)["loss"])
            sizes.append(len(keras.tree.flatten(targets)[0]))
        return float(np.average(losses, weights=sizes))
