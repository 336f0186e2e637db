"""A model's estimates for the test simulations of its own suite, or of another."""

from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import write_document
from darkmap.multifield.estimator import Estimator
from darkmap.multifield.map_sets import MapSet
from darkmap.multifield.scores import averages, parameter_scores
from darkmap.multifield.settings import COSMOLOGICAL, Source


def score_model(*, model: Path, source: Source, own: bool, output: Path, provenance: Provenance) -> None:
    """Write the scores and each map's estimates. On another suite only the cosmology is scored."""
    estimator = Estimator(model)
    maps = MapSet(source, estimator.method.fields)
    names = [name for name in estimator.parameters if name in maps.labels and (own or name in COSMOLOGICAL)]
    if not names:
        raise InputError(
            f"{source.labels} shares neither Omega_m nor sigma_8 with {model}. Name its columns so."
        )
    rows, columns = maps.rows("test"), [estimator.parameters.index(name) for name in names]
    found = estimator(maps, rows, maps.box)
    each = {
        "truth": maps.truth(rows, names),
        "mean": found.mean[:, columns],
        "width": found.width[:, columns],
    }
    scores = {"maps": len(rows), "parameters": parameter_scores(rows, names, **each)}
    if found.trust:
        scores |= averages(rows, flagged_percent=100 * found.trust["flagged"])
    logs = (maps.logs(block, relative=False)[..., 0] for block in maps.blocks(rows))
    level, variance = np.hstack([(block.mean(axis=(1, 2)), block.var(axis=(1, 2))) for block in logs])
    each |= found.trust | {"rows": rows, "log_mean": level, "log_variance": variance}
    trained = estimator.card.provenance
    labels = {"simulation": trained["simulation"], "training": lineage(trained)} | (
        {} if own else {"test_maps": source.label}
    )
    write_document(output, {"scores": scores, "each": each}, provenance | labels)
