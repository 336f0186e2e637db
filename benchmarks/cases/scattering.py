"""The scattering transform of a stack of maps, beside each of kymatio's frontends that is installed."""

import importlib.util
import os
from itertools import combinations
from unittest.mock import patch

import numpy as np
from timing import CORES, timed

TITLE, TOLERANCE = "scattering transform of a map of", 2e-4
VARIANTS = {"64^2": (64, 4, 1024), "256^2": (256, 5, 64)}  # side, scales and maps
FRONTENDS = {"numpy": "NumPy", "jax": "Jax", "torch": "Torch"}  # that of TensorFlow fails with 2.22
PEER_SETTINGS = [{"FRONTEND": name} for name in FRONTENDS if importlib.util.find_spec(name)]


def kymatio_transform(frontend, shape, scales, angles):
    """Return kymatio's transform of periodic images, with its low-pass filter replaced by the mean, in our order."""
    module = importlib.import_module(f"kymatio.scattering2d.frontend.{frontend}_frontend")
    kind = getattr(module, f"Scattering{FRONTENDS[frontend]}2D")
    base = importlib.import_module("kymatio.scattering2d.frontend.base_frontend")
    filters = base.filter_bank(*shape, scales, angles)
    for level in filters["phi"]["levels"]:
        level[...] = 0
        level[0, 0] = 1
    with patch.multiple(base, compute_padding=lambda *_: shape, filter_bank=lambda *_: filters):
        transform = kind(scales, shape, angles, pre_pad=True)
    transform.unpad = lambda values: values[..., 0] if frontend == "torch" else values
    paths = [
        (j, t, k, u) for j, k in combinations(range(scales), 2) for t in range(angles) for u in range(angles)
    ]
    order = np.r_[
        1 : 1 + scales * angles, 1 + scales * angles + np.argsort(np.lexsort(np.transpose(paths)[::-1]))
    ]
    maker = {"numpy": "asarray", "jax": "device_put", "torch": "from_numpy"}[frontend]
    convert = getattr(importlib.import_module(frontend), maker)
    return lambda images: np.asarray(transform(convert(images)))[:, order, 0, 0]


def measure(transform, variant):
    side, _, count = VARIANTS[variant]
    images = np.exp(np.random.default_rng(0).standard_normal((count, side, side), np.float32))
    seconds, found = min((timed(transform, images) for _ in range(3)), key=lambda result: result[0])
    return seconds / count, found


def ours(folder, variant):
    from darkmap.fields.scattering import scattering

    def transform(images):
        return np.hstack([part.reshape(len(images), -1) for part in scattering(images, VARIANTS[variant][1])])

    return measure(transform, variant)


def peer(folder, variant):
    from scipy import fft

    side, scales, _ = VARIANTS[variant]
    with fft.set_workers(CORES):
        return measure(kymatio_transform(os.environ["FRONTEND"], (side, side), scales, 4), variant)
