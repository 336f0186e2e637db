"""What a map's mean and its power spectrum tell, through a regression tuned on the validation simulations."""

from pathlib import Path

import numpy as np

from darkmap.fields.summary_statistics import log_spectra, ring_means
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.learn.regression import kernel_regression
from darkmap.multifield.map_sets import MapSet, over_mean
from darkmap.multifield.scores import ONE_SIGMA, parameter_scores
from darkmap.multifield.settings import Source
from darkmap.progress import progress
from darkmap.seeds import stream


def score_baselines(
    *, source: Source, fields: list[str], relative: bool, seed: int, output: Path, provenance: Provenance
) -> None:
    """Write the scores of the mean, of the power spectrum, and of the spectra of both the map and its logarithm.

    The spectra get the mean too, unless the model's maps are `relative`.
    """
    maps = MapSet(source, fields)
    names, splits = maps.varied(), (maps.rows("train"), maps.rows("validation"), maps.rows("test"))
    rows, rings, found = np.concatenate(splits), ring_means(maps.pixels), []
    blocks = list(maps.blocks(rows))
    for block in progress(blocks, "spectra", len(blocks)):
        values = maps.values(block)
        means, contrast = maps.log_of(values.mean(axis=(1, 2), dtype=float)), over_mean(values)
        logs = maps.log_of(contrast if relative else values)
        found.append((means, log_spectra(contrast, rings), log_spectra(logs, rings)))
    means, spectra, of_logs = map(np.concatenate, zip(*found))
    spectra = spectra if relative else np.hstack([means, spectra])
    summaries = {"mean": means, "power_spectrum": spectra, "both_spectra": np.hstack([spectra, of_logs])}
    truths, scores = [maps.truth(part, names) for part in splits], {}
    for name, features in summaries.items():
        parts = np.split(features, np.cumsum([len(part) for part in splits[:2]]))
        checked, tested = kernel_regression(parts, truths[0], truths[1], stream(seed, "centres"))
        width = np.broadcast_to(np.quantile(np.abs(checked - truths[1]), ONE_SIGMA, axis=0), tested.shape)
        scores[name] = parameter_scores(splits[2], names, truths[2], tested, width)
    write_document(output, {"scores": scores}, provenance | {"simulation": source.label})
