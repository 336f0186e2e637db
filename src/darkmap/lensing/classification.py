"""Class probabilities of a user's own maps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from darkmap.errors import InputError
from darkmap.io.convergence import read_convergence
from darkmap.io.store import read_arrays, read_document
from darkmap.learn.model_files import ARRAYS, CARD, require_checksum, whole_model
from darkmap.lensing.geometry import Geometry, pixel_of, plane_of, redshift_of
from darkmap.lensing.linear import Linear, flattened
from darkmap.lensing.reduction import Reducer
from darkmap.lensing.representations import Reduced, features_of, seen_planes, used_planes
from darkmap.lensing.settings import Method
from darkmap.progress import progress
from darkmap.seeds import stream
from darkmap.threads import prefetched, thread_count

UNUSUAL = 6.0  # deviations of a scale's log rms among the training maps


class TrainedClassifier:
    """A model's folder, opened."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.card = folder, read_document(folder / CARD)
        with whole_model(folder):
            if not self.card["geometry"]:
                raise InputError(
                    f"{folder} was trained on the published cubes, whose normalisation is unknown, so it cannot be "
                    "applied to maps. Train a model on maps."
                )
            require_checksum(folder / ARRAYS, self.card["arrays_checksum"])
            self.method, self.geometry = Method(**self.card["settings"]), Geometry(**self.card["geometry"])
        self.arrays = read_arrays(folder / ARRAYS).values
        self.planes = used_planes(self.method, len(self.geometry.redshifts))
        depth, scattering = self.arrays["units"].shape[1] - 1, "scattering" in self.method.features
        self.reducer = Reducer(self.geometry, depth, self.arrays.get("valid"), scattering=scattering)

    def sight_lines(
        self, paths: Sequence[Path], pixel: float | None, redshifts: Sequence[float]
    ) -> list[list[Path]]:
        """Check the maps, and return those of each line of sight, the nearest first. `redshifts` repeat in turn."""
        needed = [self.geometry.redshifts[plane] for plane in self.planes]
        wanted = f"{self.folder} needs maps at z = {', '.join(f'{one:g}' for one in needed)}"
        lines: list[dict[int, Path]] = []
        for index, path in enumerate(paths):
            found = read_convergence(path)
            self.geometry.require(
                found, pixel_of(found, pixel, "Give it as --pixel."), f"the model {self.folder}"
            )
            stated = redshifts[index % len(redshifts)] if redshifts else None
            if self.geometry.bin_noise and not (
                stated or found.redshift
            ):  # a bin has no one redshift to state
                stated = needed[index % len(needed)]
            redshift = redshift_of(
                found, stated, "Give one --redshift for each map of a line of sight, in order."
            )
            if (plane := plane_of(redshift, needed)) is None:
                raise InputError(
                    f"{path} has sources at z = {redshift:g}, but {wanted}. Give those, or train anew."
                )
            if index % len(needed) == 0:
                lines.append({})
            if lines[-1].setdefault(plane, path) is not path:
                break
        if lacking := [one for plane, one in enumerate(needed) if plane not in lines[-1]]:
            raise InputError(
                f"{wanted}, but the line of sight of {next(iter(lines[-1].values()))} has none at z = {lacking[0]:g}. "
                "Give all maps of each line of sight, one line after another."
            )
        return [[line[plane] for plane in range(len(needed))] for line in lines]

    def __call__(self, lines: Sequence[Sequence[Path]], noise_seed: int | None) -> pd.DataFrame:
        """Return a row for each line of sight. With a seed, the model's shape noise is added first."""
        noise = 0 if noise_seed is None else self.card["noise"]
        first, last = self.method.scales
        seen = np.s_[seen_planes(self.method, self.planes.stop), first - 1 : last]

        def reduced(index: int) -> tuple[np.ndarray, float]:
            maps = [read_convergence(path).values(self.reducer.valid) for path in lines[index]]
            if "mean" in self.method.features and all(
                abs(kappa.mean()) < 1e-4 * kappa.std() for kappa in maps
            ):
                raise InputError(
                    f"{lines[index][0]} has a mean of 0, and {self.folder} needs the true mean. Use another model."
                )
            unused = [np.zeros_like(maps[0]) for _ in range(self.planes.start)]
            row = self.reducer([*unused, *maps], noise, stream(noise_seed or 0, "shape noise", index))
            one = Reduced([{name: values[None, None] for name, values in row.items()}], self.geometry)
            mean, deviation = self.arrays["usual"]
            distance = np.max(np.abs(np.log(row["rms"] + 1e-30) - mean)[seen] / deviation[seen])
            features = features_of(one, self.method, self.arrays["units"])
            return (features[0] if self.method.architecture == "paper" else flattened(features))[0], distance

        found = prefetched(reduced, range(len(lines)), workers=thread_count())
        inputs, distances = map(np.array, zip(*progress(found, "lines of sight", len(lines))))
        probabilities, classes = softmax(self._logits(inputs), axis=1), self.card["classes"]
        columns = {"map": [str(line[-1]) for line in lines]}
        columns |= {f"p_{name}": column for name, column in zip(classes, probabilities.T)}
        best = [classes[index] for index in probabilities.argmax(axis=1)]
        return pd.DataFrame(columns | {"class": best, "flagged": distances > UNUSUAL})

    def _logits(self, inputs: np.ndarray) -> np.ndarray:
        if self.method.architecture == "linear":
            return Linear(self.arrays["weights"], self.arrays["bias"])(inputs)
        from darkmap.learn.loading import load_network
        from darkmap.lensing.network import logits_of

        return logits_of(load_network(self.folder, self.card["checksum"]), inputs)

    def remarks(self, table: pd.DataFrame) -> str:
        """Say what a reader of the table must know."""
        noise = f"{self.card['noise']:g}" + " times the survey's" * bool(self.geometry.bin_noise)
        text = f"Trained on {self.card.provenance['simulation']}, with a shape noise of {noise}."
        if self.method.architecture == "paper":
            text += " The paper's network is not calibrated."
        if flagged := table["flagged"].sum():
            text += (
                f" {flagged} of {len(table)} lines of sight are flagged: their power at some scale is far from that of "
                "every class, so their probabilities mean nothing. Check the noise level, the resolution, and that "
                "the maps of a line show the same sky."
            )
        return text
