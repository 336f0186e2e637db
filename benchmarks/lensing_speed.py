"""Time the starlet with its PDFs against lenspack, and repeated trainings against Keras' `fit`: lensing_speed.py.

Both sides get every core. The trainings run in processes of their own, the peer's with oneDNN on and off.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from lenspack.image.transforms import starlet2d
from scipy.ndimage import gaussian_filter

from darkmap.fields.histograms import fine_histogram, rebinned, root_mean_square
from darkmap.fields.starlet import starlet_planes
from darkmap.io.provenance import record
from darkmap.lensing.settings import Lensing
from darkmap.lensing.training import train_repeats
from darkmap.threads import thread_count

EDGES, MAPS, REPEATS, EPOCHS = np.linspace(-5, 5, 101), 8, 2, {"darkmap": 10, "peer": 2}
rng = np.random.default_rng(0)


def our_pdfs(_: int) -> np.ndarray:
    planes = (plane for plane, _ in zip(starlet_planes(kappa, 5), range(5)))
    fine = np.array([fine_histogram(plane, root_mean_square(plane, plane.size)) for plane in planes])
    return rebinned(fine, np.ones(5), EDGES) / kappa.size


def peer_pdfs(_: int) -> np.ndarray:
    planes = starlet2d(kappa, 5)[:5]
    return np.array([np.histogram(plane / plane.std(), 100, (-5, 5))[0] for plane in planes]) / kappa.size


def our_repeats(folder: Path) -> None:
    settings = {"paper": {"recipe": "paper", "training": {"epochs": EPOCHS["darkmap"]}}}
    train_repeats(
        reduced=[folder / "receipt.json"],
        method=Lensing(classifiers=settings).classifiers["paper"],
        test=0.25,
        seed=1,
        repeats=(0, REPEATS),
        output=folder / "repeats",
        provenance=record({}, []),
    )


def peer_repeats(folder: Path) -> None:
    from darkmap.learn.backend import keras

    cubes, labels, layers = np.load(folder / "pdf_j15.npy")[..., None], np.arange(1024) // 256, keras.layers
    for _ in range(REPEATS):
        stack = [keras.Input(cubes.shape[1:])]
        for pool in (1, 5, 2):
            stack.append(layers.Conv3D(8, (2, 3, 10), padding="same", activation="relu"))
            stack += [layers.MaxPool3D((1, 1, pool))] * (pool > 1)
        stack += [layers.Dropout(0.3), layers.Flatten(), layers.Dense(32, "relu"), layers.Dense(16, "relu")]
        network = keras.Sequential([*stack, layers.Dense(4, "softmax")])
        network.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
        train, test = np.split(rng.permutation(1024), [768])
        held = cubes[test], labels[test]
        network.fit(cubes[train], labels[train], 200, EPOCHS["peer"], verbose=0, validation_data=held)


def seconds_an_epoch(who: str, folder: Path, one_dnn: str) -> float:
    environment = os.environ | {"TF_ENABLE_ONEDNN_OPTS": one_dnn}
    command = [sys.executable, __file__, who, folder]
    return float(subprocess.check_output(command, env=environment, stderr=subprocess.DEVNULL))


if sys.argv[1:]:
    import darkmap.learn.backend  # noqa: F401 (neither side is timed on the import)

    start = time.perf_counter()
    (our_repeats if sys.argv[1] == "darkmap" else peer_repeats)(Path(sys.argv[2]))
    sys.exit(print((time.perf_counter() - start) / REPEATS / EPOCHS[sys.argv[1]]))

kappa = np.exp(3 * gaussian_filter(rng.standard_normal((2048, 2048), np.float32), 2)) / 50
print(
    f"The PDFs differ by {np.abs(our_pdfs(0) - peer_pdfs(0)).sum(axis=1).max():.1e} in all, at the worst scale"
)
times = []
for pdfs, pool in ((our_pdfs, ThreadPoolExecutor), (peer_pdfs, ProcessPoolExecutor)):
    with pool(thread_count()) as workers:
        list(workers.map(pdfs, range(thread_count())))
        start = time.perf_counter()
        list(workers.map(pdfs, range(MAPS)))
        times.append((time.perf_counter() - start) / MAPS)
print(f"A map: darkmap {times[0]:.3f} s, lenspack {times[1]:.3f} s, ratio {times[1] / times[0]:.1f}")

with tempfile.TemporaryDirectory() as scratch:
    (folder := Path(scratch, "clean")).mkdir()
    np.save(folder / "pdf_j15.npy", rng.random((1024, 4, 5, 100), np.float32))
    ours, theirs = (
        seconds_an_epoch("darkmap", folder, "1"),
        [seconds_an_epoch("peer", folder, on) for on in "10"],
    )
print(f"An epoch: darkmap {ours:.2f} s, Keras {theirs[0]:.1f} s with oneDNN and {theirs[1]:.1f} s without")
print(f"Ratio {min(theirs) / ours:.1f}")
