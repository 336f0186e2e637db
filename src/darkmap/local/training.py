"""Training a model on mocks that are drawn on the fly."""

import csv
import shutil
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import get_args

import numpy as np

from darkmap.fields.cubes import SYMMETRIES
from darkmap.io.atomic import atomic
from darkmap.io.provenance import Provenance, checksum
from darkmap.io.store import write_document
from darkmap.learn.backend import keras
from darkmap.learn.checkpoints import Checkpoints
from darkmap.learn.settings import Checkpoint
from darkmap.learn.training import Batch, fit
from darkmap.local.channels import Channels
from darkmap.local.correlation import correlation_ks, correlations
from darkmap.local.mocks import Mocks
from darkmap.local.model import predict_cubes
from darkmap.local.model_files import CARD, WEIGHTS
from darkmap.local.networks import build_network, loss_of
from darkmap.local.settings import Method
from darkmap.local.sightings import Sightings
from darkmap.local.survey import Survey, read_survey
from darkmap.seeds import stream


class Batches:
    """Inputs and true densities of one split."""

    def __init__(self, files: Sequence[Path], method: Method, survey: Survey | None, seed: int) -> None:
        self.mocks = Mocks(files, survey, drop_flagged=method.targets.drop_flagged)
        self.channels = Channels(method, survey, self.mocks.side)
        self.size, self.symmetries = method.training.batch_size, method.symmetries
        self.seed = seed
        self._order = lru_cache(2)(
            lambda lap: stream(seed, "order", lap).permutation(len(self.mocks) * self.symmetries)
        )

    def drawn(self, step: int) -> Batch:
        """Return a training batch. Every observer and symmetry comes once before any repeats."""
        samples = []
        for sample in range(step * self.size, (step + 1) * self.size):
            lap, place = divmod(sample, len(self.mocks) * self.symmetries)
            observer, symmetry = divmod(self._order(lap)[place], self.symmetries)
            samples.append(
                self.mocks.observe(observer, SYMMETRIES[symmetry], stream(self.seed, "mock", sample))
            )
        return self._encode(samples)

    def fixed(self) -> Iterator[Batch]:
        """Yield the split's fixed cubes."""
        for first in range(0, len(self.mocks), self.size):
            yield self._encode(
                [self.mocks.fixed(index) for index in range(len(self.mocks))[first:][: self.size]]
            )

    def _encode(self, samples: list[tuple[Sightings, np.ndarray]]) -> Batch:
        inputs = np.empty((len(samples), *self.channels.shape), np.float32)
        for (seen, _), out in zip(samples, inputs):
            self.channels(seen, out)
        return inputs, np.stack([truth for _, truth in samples])


def train_model(
    *,
    train: list[Path],
    validation: list[Path],
    output: Path,
    method: Method,
    seed: int,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Train, or resume, and write the model's folder."""
    observing, catalog = read_survey(survey)
    learning, checking = (Batches(files, method, observing, seed) for files in (train, validation))
    provenance = provenance | {"catalog": catalog, "simulation": learning.mocks.simulation}

    keras.utils.set_random_seed(seed)
    network = build_network(method, len(learning.channels.names))
    # Snakemake deletes a job's outputs before it retries, so the state is kept beside them.
    checkpoints = Checkpoints(output.parent / ".unfinished" / output.name, provenance)
    history = fit(network, loss_of(method), learning.drawn, checking.fixed, method.training, checkpoints)

    network = build_network(method, len(learning.channels.names))  # without the optimiser's state
    with atomic(output) as draft:
        (draft / "checkpoints").mkdir(parents=True)
        ks = {}
        for name in get_args(Checkpoint):
            checkpoints.restore(name, network.weights)
            network.save(draft / "checkpoints" / f"{name}.keras")
            if method.checkpoint == "ks":
                ks[name] = _mean_ks(network, checking)
        chosen = min(ks, key=ks.__getitem__) if ks else method.checkpoint
        shutil.copyfile(draft / "checkpoints" / f"{chosen}.keras", draft / WEIGHTS)
        with (draft / "history.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(history[0]))
            writer.writeheader()
            writer.writerows(history)
        card = {
            "settings": method.plain(),
            "channels": learning.channels.names,
            "survey": observing.plain() if observing else None,
            "omega_m": learning.mocks.grid["omega_m"],
            "parameters": network.count_params(),
            "observers": {"train": len(learning.mocks), "validation": len(checking.mocks)},
            "checkpoint": chosen,
            "validation_ks": ks,
            "history": history,
            "checksum": checksum(draft / WEIGHTS),
        }
        write_document(draft / CARD, card, provenance)
    shutil.rmtree(checkpoints.folder)


def _mean_ks(network: keras.Model, split: Batches) -> float:
    """Return the KS statistic of the correlation functions, averaged over all separations."""
    mocks = split.mocks
    voxel = mocks.side / mocks.cells
    cubes = predict_cubes(network, split.channels, (mocks.fixed(index)[0] for index in range(len(mocks))))
    predicted = [correlations(density, voxel) for _, density in cubes]
    true = [correlations(mocks.truth(index), voxel) for index in range(len(mocks))]
    return float(correlation_ks(np.array(predicted), np.array(true)).mean())
