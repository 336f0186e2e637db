"""Keras, set up for this job's threads and devices. Import Keras from here."""

import os
from functools import cache

from darkmap.threads import thread_count

os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(thread_count()))
os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(min(thread_count(), 2)))

import keras
from keras import ops

__all__ = ["gpu_count", "keras", "on_tensorflow_cpu", "ops"]


@cache
def gpu_count() -> int:
    """Return the number of GPUs that the backend can use."""
    if keras.backend.backend() == "jax":
        import jax

        return sum(device.platform == "gpu" for device in jax.devices())
    import tensorflow

    return len(tensorflow.config.list_physical_devices("GPU"))


def on_tensorflow_cpu() -> bool:
    """Return whether TensorFlow's CPU kernels run the networks. XLA makes those much slower."""
    return keras.backend.backend() == "tensorflow" and not gpu_count()
