"""From the outer level's training to its model: the posteriors along sight lines, and their covariance.

Both are fitted on validation mocks, on which the U-Net makes the errors that it will make on the sky.
"""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, checksum, lineage
from darkmap.io.store import read_document, write_arrays, write_document
from darkmap.learn.backend import keras, ops
from darkmap.learn.learner import Learner
from darkmap.learn.loading import load_network
from darkmap.learn.model_files import ARRAYS, CARD, WEIGHTS
from darkmap.learn.schedules import learning_rate
from darkmap.learn.settings import Training
from darkmap.learn.tensors import Tensor
from darkmap.local.network.card import CARD_FORMAT
from darkmap.local.network.outer_model import mapped
from darkmap.local.network.predictor import Prediction, Predictor
from darkmap.local.network.training import TRAINING_RECORD
from darkmap.local.outer.card import OuterCard
from darkmap.local.outer.channels import OuterChannels, OuterEncoding
from darkmap.local.outer.covariance import Covariance
from darkmap.local.outer.mocks import MockSample, OuterMocks
from darkmap.local.outer.motion import predicted_motion
from darkmap.local.outer.posterior import OUTPUTS, mixture, posterior, quantiles
from darkmap.local.outer.sight_lines import Nodes, SightLines
from darkmap.local.settings import FEWEST_SAMPLES
from darkmap.local.statistics.intervals import LEVELS, share_covered
from darkmap.progress import progress
from darkmap.seeds import stream

GALAXIES, FOR_COVARIANCE = 2500, 250  # of each mock
WIDTH, BATCH, PASSES = 48, 128, 5
MOTION = 350.0  # km/s in each component, that a mock observer is given
CUBES_FOR_EACH = {"motion": 4, "samples": 10}  # of so many cubes, one serves these costly measurements


def chosen_galaxies(
    sample: MockSample, lines: SightLines, count: int, rng: np.random.Generator
) -> MockSample:
    """Return galaxies within reach, of which as many are in the survey as are not. The few near ones are favoured."""
    sample = sample[lines.holds(sample.redshift)]
    listed = np.isfinite(sample.k_mag)
    weights = 1 / np.bincount(listed)[listed.astype(int)] / (np.abs(sample.redshift) + 0.005)
    return sample[rng.choice(len(sample), min(count, len(sample)), replace=False, p=weights / weights.sum())]


def sample_coverage(
    predictor: Predictor[OuterChannels], prediction: Prediction, mocks: OuterMocks, index: int
) -> dict[str, float]:
    """Return the percentages of one cube's voxels and flows that lie within the intervals of its samples."""
    densities, flows = map(
        np.stack, zip(*predictor.samples(prediction, [mocks.rng(index, "samples")] * FEWEST_SAMPLES))
    )
    radial = partial(np.einsum, "...i,...i", predictor.channels.outward)
    inside = predictor.channels.radius < mocks.side / 2
    voxels = inside.repeat(2, 0).repeat(2, 1).repeat(2, 2)
    pairs = {
        "voxels": (mocks.truth(index)[voxels], densities[:, voxels]),
        "radial_velocities": (radial(mocks.true_flow(index))[inside], radial(flows)[:, inside]),
    }
    return {
        f"{level}_{kind}": 100 * float(share.mean())
        for kind, pair in pairs.items()
        for level, share in zip(LEVELS, share_covered(*pair))
    }


def mean_coverage(cubes: Sequence[dict[str, float]], split: str) -> dict[str, Any]:
    """Return the mean of several cubes' `sample_coverage`, in the form of `headline_coverage`."""
    means: dict[str, Any] = {
        name: round(float(np.mean([one[name] for one in cubes])), 1) for name in cubes[0]
    }
    return means | {"measured_on": f"{len(cubes)} {split} cube{'s' * (len(cubes) > 1)}"}


def calibrate_outer(
    *, training: Path, validation: list[Path], output: Path, seed: int, provenance: Provenance
) -> None:
    """Write the outer level's folder."""
    record = read_document(training / TRAINING_RECORD)
    encoding = OuterEncoding(**record["encoding"])
    mocks = encoding.mocks(validation)
    predictor = Predictor(
        load_network(training, record["checksums"]["last"], "last.keras"), encoding.reader(mocks.side)
    )
    examples, covered, misses = [], [], []
    for index in progress(range(len(mocks)), "validation cubes", len(mocks)):
        varied = mocks.following(mocks.survey.drawn(mocks.rng(index, "survey")))
        sample, rng = varied.fixed(index), mocks.rng(index, "galaxies")
        prediction, _, fields = next(mapped(predictor, [sample]))
        lines = SightLines(fields, encoding.tuning.sight)
        galaxies = chosen_galaxies(sample, lines, GALAXIES, rng)
        examples.append((galaxies, lines(galaxies.direction, galaxies.redshift)))
        if not index % CUBES_FOR_EACH["samples"]:
            covered.append(sample_coverage(predictor, prediction, mocks, index))
        if not index % CUBES_FOR_EACH["motion"]:
            motion = rng.normal(0, MOTION, 3)
            misses.append(predicted_motion(predictor.channels.reconstructor, sample, motion) - motion)
    weights = fit_posterior(examples, seed)
    errors = []
    for galaxies, nodes in examples:
        chance, mean, variance = posterior(weights, nodes)
        position = galaxies.direction * quantiles(nodes.edges, chance)["median"][:, None]
        some = slice(FOR_COVARIANCE)
        errors.append((position[some], variance[some], (galaxies.host_velocity - mean)[some]))
    made = record.provenance | {"calibration": lineage(provenance)}
    with atomic(output) as draft:
        write_arrays(draft / ARRAYS, {str(index): array for index, array in enumerate(weights)}, made)
        shutil.copyfile(training / "last.keras", draft / WEIGHTS)
        card = OuterCard(
            **dict(encoding),
            covariance=Covariance.fitted(errors),
            motion_error=float(np.sqrt(np.mean(np.square(misses)))),
            coverage=mean_coverage(covered, "validation"),
            checksums={name: checksum(draft / name) for name in (ARRAYS, WEIGHTS)},
            history=record["history"],
        )
        write_document(draft / CARD, card.plain(), made, CARD_FORMAT)


def fit_posterior(examples: Sequence[tuple[MockSample, Nodes]], seed: int) -> list[np.ndarray]:
    """Maximise the likelihood of the true node, and that of the true velocity under its mean and variance."""

    def targets(galaxies: MockSample, nodes: Nodes) -> np.ndarray:
        true_node = np.diff(nodes.edges > galaxies.distance[:, None])
        speed = np.broadcast_to(galaxies.host_velocity[:, None], nodes.flow.shape)
        return np.stack([nodes.first_guess, nodes.flow, true_node, speed], axis=-1, dtype=np.float32)

    def loss(known: Tensor, output: Tensor) -> Tensor:
        log_chance, mean, variance = mixture(ops, output, known[..., 0], known[..., 1])
        return ((known[:, 0, 3] - mean) ** 2 / variance + ops.log(variance)) / 2 - ops.sum(
            known[..., 2] * log_chance, axis=-1
        )

    def build() -> keras.Model:
        hidden = (keras.layers.Dense(WIDTH, "relu") for _ in range(2))
        return keras.Sequential(
            [keras.Input(inputs.shape[1:]), *hidden, keras.layers.Dense(OUTPUTS, kernel_initializer="zeros")]
        )

    inputs = np.concatenate([nodes.features for _, nodes in examples], dtype=np.float16)
    known, rng = np.concatenate([targets(*example) for example in examples]), stream(seed, "sight lines")
    steps = PASSES * len(inputs) // BATCH
    settings = Training(
        epochs=1, steps_per_epoch=steps, optimizer="adam", learning_rate=8e-3, precision="float32"
    )
    learner = Learner(build, loss, settings, seed)
    for step in progress(range(steps), "steps for the sight lines", steps):
        rows = rng.integers(len(inputs), size=BATCH)
        learner.step((inputs[rows].astype(np.float32), known[rows]), learning_rate(settings, step))
    return learner.network.get_weights()
