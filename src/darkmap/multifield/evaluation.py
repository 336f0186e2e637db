"""A model's estimates for the test simulations of a suite that trained it, or of another."""

from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.provenance import Provenance, lineage
from darkmap.io.store import write_document
from darkmap.multifield.estimator import Estimates, Estimator
from darkmap.multifield.map_sets import Suites
from darkmap.multifield.scores import averages, joint_scores, parameter_scores, scored_parameters
from darkmap.multifield.settings import COSMOLOGICAL, MAPS_PER_SIMULATION, Source


def score_model(*, model: Path, source: Source, own: bool, output: Path, provenance: Provenance) -> None:
    """Write the scores and each map's estimates. On another suite only the cosmology is scored."""
    estimator = Estimator(model)
    maps = Suites([source], estimator.method.fields)
    names, columns = scored_parameters(estimator.parameters, maps, own=own)
    rows, prior = maps.rows("test"), estimator.scaling.prior
    readings, truth = estimator.read(maps.parts[0], rows, maps.box), maps.truth(rows, names)

    def scores_of(found: Estimates, size: int) -> dict[str, Any]:
        firsts, true = rows[::size], truth[::size]
        mean, width = found.mean[:, columns], found.width[:, columns]
        scores: dict[str, Any] = {"parameters": parameter_scores(firsts, names, true, mean, width)}
        if found.posteriors:
            shares, posteriors = prior.shares(true, columns), found.posteriors.of(columns)
            groups = {"all": names, "cosmology": [name for name in names if name in COSMOLOGICAL]}
            places = {key: list(map(names.index, group)) for key, group in groups.items() if group}
            scores["joint"] = {
                key: joint_scores(firsts, shares[:, part], posteriors.of(part))
                for key, part in places.items()
            }
        if found.trust:
            scores |= averages(firsts, flagged_percent=100 * found.trust["flagged"])
        return scores

    found = estimator(readings)
    scores = {"maps": len(rows)} | scores_of(found, 1)
    each = {"truth": truth, "mean": found.mean[:, columns], "width": found.width[:, columns]}
    if found.trust and (kept := ~found.trust["flagged"]).any():
        scores["unflagged"] = parameter_scores(rows[kept], names, *(part[kept] for part in each.values()))
    example = {}
    if found.posteriors:
        combined = estimator(readings, MAPS_PER_SIMULATION)
        scores["combined"] = scores_of(combined, MAPS_PER_SIMULATION)
        example = {
            name: prior.parameters(one.posteriors.draw(0))[:, columns].round(5)
            for name, one in (("one", found), ("combined", combined))
            if one.posteriors
        }
    logs = (maps.logs(block, relative=False)[..., 0] for block in maps.blocks(rows))
    level, variance = np.hstack([(block.mean(axis=(1, 2)), block.var(axis=(1, 2))) for block in logs])
    each |= found.trust | {"rows": rows, "log_mean": level, "log_variance": variance}
    trained = estimator.card.provenance
    labels = {"simulation": trained["simulation"], "training": lineage(trained)}
    labels |= {} if source.label == trained["simulation"] else {"test_maps": source.label}
    write_document(output, {"scores": scores, "each": each, "example": example}, provenance | labels)
