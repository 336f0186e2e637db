"""What a map's mean and its power spectrum tell, through a regression tuned on the validation simulations."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.multifield.map_sets import Split, Suites
from darkmap.multifield.scores import ONE_SIGMA, parameter_scores, scored_parameters
from darkmap.multifield.settings import Source
from darkmap.multifield.stack import fit_kernels
from darkmap.multifield.summaries import BASELINES, Summaries, joined, summarise, with_mean


def score_baselines(
    *,
    sources: list[Source],
    tests: dict[str, Source],
    fields: list[str],
    relative: bool,
    seed: int,
    output: Path,
    provenance: Provenance,
) -> None:
    """Fit the baselines on the `sources`, and write their scores on each suite of `tests`.

    The spectra get the mean too, unless the model's maps are `relative`.
    """
    maps = Suites(sources, fields)
    names, kinds = maps.varied(), with_mean(BASELINES["both_spectra"], relative=False)

    def summaries_of(suites: Suites, split: Split) -> Summaries:
        return summarise(suites, suites.rows(split), kinds, relative=relative, periodic=maps.periodic)

    training = summaries_of(maps, "train"), maps.truth(maps.rows("train"), names)
    validation = summaries_of(maps, "validation"), maps.truth(maps.rows("validation"), names)
    seen = {name: with_mean(own, relative) for name, own in BASELINES.items()}
    fitted = {name: fit_kernels(own, training, validation, seed) for name, own in seen.items()}
    widths = {
        name: np.quantile(
            np.abs(regression(joined(validation[0], seen[name])) - validation[1]), ONE_SIGMA, axis=0
        )
        for name, regression in fitted.items()
    }
    scores: dict[str, dict[str, Any]] = defaultdict(dict)
    for suite, source in tests.items():
        other = Suites([source], fields)
        maps.require_like(other.parts[0])
        rows, summaries = other.rows("test"), summaries_of(other, "test")
        scored, columns = scored_parameters(names, other, own=source in sources)
        for name, regression in fitted.items():
            mean = regression(joined(summaries, seen[name]))[:, columns]
            width = np.broadcast_to(widths[name][columns], mean.shape)
            scores[suite][name] = parameter_scores(rows, scored, other.truth(rows, scored), mean, width)
    content = {"scores": next(iter(scores.values())), "tests": scores}
    write_document(output, content, provenance | {"simulation": maps.label})
