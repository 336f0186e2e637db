"""Where a network runs: the GPUs of a job, their precision, and a batch shared among them."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.learn.backend import keras
from darkmap.learn.settings import shared_by

TENSORFLOW = keras.backend.backend() == "tensorflow"
ALLOW_CPU = "DARKMAP_ALLOW_CPU"


@cache
def gpus() -> list[str]:
    """Return the GPUs that the backend can use, and refuse to go on if the job's own are not among them."""
    if TENSORFLOW:
        import tensorflow as tf

        found = [device.name for device in tf.config.list_logical_devices("GPU")]
    else:
        found = [name for name in keras.distribution.list_devices() if name.startswith("gpu")]
    given = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    if given not in ("", "-1", "NoDevFiles") and not found and not os.environ.get(ALLOW_CPU):
        raise InputError(
            f"This job was given a GPU (CUDA_VISIBLE_DEVICES={given}), but {keras.backend.backend()} cannot use "
            f"it: {_why_no_gpu()}. To run on the CPU all the same, set {ALLOW_CPU}=1."
        )
    return found


def _why_no_gpu() -> str:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "this node has no NVIDIA driver (libcuda.so.1), so check the partition"
    return "the driver is there, so the CUDA libraries are missing or do not match it; install darkmap[gpu]"


def on_tensorflow_cpu() -> bool:
    """Return whether TensorFlow's CPU kernels run the networks. XLA makes those much slower."""
    return not gpus() and TENSORFLOW


def precision_policy(precision: str) -> str:
    """Resolve `auto`: float32 on a CPU, and on a GPU the half precision that it runs natively."""
    if precision != "auto":
        return precision
    if not gpus():
        return "float32"
    if not TENSORFLOW:
        return "mixed_bfloat16"
    import tensorflow as tf

    details = tf.config.experimental.get_device_details(tf.config.list_physical_devices("GPU")[0])
    return "mixed_bfloat16" if details.get("compute_capability", (0, 0)) >= (8, 0) else "mixed_float16"


@cache  # a second strategy would reuse the first one's keys for its collective operations
def _mirrored(*devices: str) -> Any:
    import tensorflow as tf

    return tf.distribute.MirroredStrategy(devices)


class Replicas:
    """Copies of a network, on as many of the devices as divide the batch."""

    def __init__(self, batch_size: int, devices: list[str]) -> None:
        self.count = shared_by(batch_size, len(devices))
        self.devices = devices[: self.count]
        self.strategy = _mirrored(*self.devices) if self.count > 1 and TENSORFLOW else None

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Variables made in this scope are replicated."""
        if self.count == 1:
            yield
        else:
            with (self.strategy or keras.distribution.DataParallel(devices=self.devices)).scope():
                yield

    def train(self, network: keras.Model, inputs: Any, targets: Any) -> float:
        """Take one step on a batch, of which each replica gets an equal part, and return its loss."""
        if not self.strategy:
            with self.scope():
                return float(network.train_on_batch(inputs, targets, return_dict=True)["loss"])

        def part(context: Any) -> tuple[Any, ...]:
            index = context.replica_id_in_sync_group
            return keras.tree.map_structure(
                lambda array: keras.ops.convert_to_tensor(np.split(array, self.count)[index]),
                (inputs, targets),
            )

        # train_on_batch would hand the whole batch to every replica.
        network.make_train_function()
        network.reset_metrics()
        shared = self.strategy.experimental_distribute_values_from_function(part)
        network.train_function(iter([shared]))
        return float(network.get_metrics_result()["loss"])
