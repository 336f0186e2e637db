"""Keras, set up for this job's threads. Import Keras from here."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from darkmap.threads import thread_count

os.environ.setdefault("KERAS_BACKEND", "tensorflow")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(thread_count()))
os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(min(thread_count(), 2)))


@contextmanager
def _without_stderr() -> Iterator[None]:
    """TensorFlow announces its build before it reads TF_CPP_MIN_LOG_LEVEL. A failed import still raises."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


# The import makes a million lasting objects, which the collector would go through again and again.
gc.disable()
try:
    with _without_stderr():
        import keras
        from keras import ops
finally:
    gc.freeze()
    gc.enable()

# It warns of retracing whenever several networks are called in turn.
logging.getLogger("tensorflow").setLevel(logging.ERROR)

__all__ = ["keras", "ops"]
