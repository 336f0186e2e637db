"""Train a 3D CNN to tell patches of posterior samples from the truth's: realism.py RUN [MODEL]

It learns on the observers of the training box, and is tested on those of the test box. Each sample's patch is
paired with the truth at the same place. Chance is 50%.
"""

import sys
from pathlib import Path

import numpy as np

from darkmap.fields.cubes import SYMMETRIES
from darkmap.learn.backend import keras
from darkmap.learn.convolution import Convolution
from darkmap.learn.learner import Learner
from darkmap.learn.schedules import learning_rate
from darkmap.learn.settings import Training
from darkmap.local.network.model import TrainedModel
from darkmap.local.survey.mocks import Mocks

PATCH, CUBES, TESTED = 16, {"train": 64, "test": 32}, 8192  # 16 voxels are 10 Mpc/h
TRAINING = Training(epochs=1, steps_per_epoch=1000, batch_size=32, optimizer="adam", learning_rate=1e-3)

run = Path(sys.argv[1])
model, rng = (
    TrainedModel(Path(sys.argv[2]) if sys.argv[2:] else run / "local/models/fiducial"),
    np.random.default_rng(0),
)
predictor = model.predictor()


def pairs(split):
    """Return the log density of each cube's truth and of one sample."""
    box = run / "simulations" / split
    files = [box / "galaxies.h5", box / "grid_cic_0.625.h5", run / f"local/subcubes/fiducial/{split}.h5"]
    mocks = Mocks(files, model.survey, drop_flagged=True)
    found = enumerate(predictor(map(mocks.fixed, range(min(len(mocks), CUBES[split])))))
    cubes = [(mocks.truth(index), next(predictor.samples(one, [rng]))[0]) for index, one in found]
    return np.log10(np.array(cubes) + model.method.cube.floor) + 0.5


def patches(cubes):
    batch = []
    for _ in range(TRAINING.batch_size // 2):
        x, y, z = (slice(first, first + PATCH) for first in rng.integers(cubes.shape[-1] - PATCH + 1, size=3))
        batch += map(SYMMETRIES[rng.integers(48)].of_cube, cubes[rng.integers(len(cubes)), :, x, y, z])
    return np.array(batch)[..., None], np.arange(len(batch), dtype=np.float32)[:, None] % 2


def classifier():
    cube = inputs = keras.Input((PATCH, PATCH, PATCH, 1))
    for filters, size, stride in ((16, 3, 1), (32, 2, 2), (32, 3, 1), (64, 2, 2)):
        cube = keras.ops.relu(Convolution(filters, size, stride, gain=2.0)(cube))
    return keras.Model(
        inputs, keras.layers.Dense(1, dtype="float32")(keras.layers.GlobalAveragePooling3D()(cube))
    )


train, test = map(pairs, CUBES)
learner = Learner(classifier, keras.losses.BinaryCrossentropy(from_logits=True), TRAINING, 1)
for step in range(TRAINING.steps):
    learner.step(patches(train), learning_rate(TRAINING, step))
batches = (patches(test) for _ in range(TESTED // TRAINING.batch_size))
right = np.mean([(learner.network.predict_on_batch(inputs) > 0) == labels for inputs, labels in batches])
print(f"{right:.1%} of {TESTED} patches from {len(test)} test cubes are told rightly")
