"""metrics.json: every number of a run in one place."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_document, write_document
from darkmap.local.network.card import read_card
from darkmap.local.validation.systematics import systematics
from darkmap.local.validation.targets import judge


def write_metrics(
    *,
    models: list[Path],
    scores: list[Path],
    labels: list[tuple[str, str]],
    maps: list[Path],
    skies: list[Path],
    same_cubes: list[str],
    nulls: Path,
    cross_validation: Path,
    masses: Path,
    output: Path,
    provenance: Provenance,
    outer: Sequence[Path] = (),
) -> None:
    """Gather the training, scores and maps of all models. The fiducial model comes first in each list."""
    training = {}
    for folder in models:
        card = read_card(folder)[0]
        training[folder.name] = card.plain("parameters", "observers", "checkpoint")
        training[folder.name]["seconds"] = card.history[-1]["seconds"]
    tests: dict[str, Any] = {}
    for (model, mocks), path in zip(labels, scores):
        tests.setdefault(mocks, {})[model] = read_document(path)["scores"]
    summaries = {path.parent.name: read_document(path) for path in maps}
    facts = {
        name: {k: v for k, v in found.values.items() if k != "curves"} for name, found in summaries.items()
    }
    fiducial = summaries["fiducial"]
    shifts = systematics(skies[0], {path.parent.name: path for path in skies[1:]}, fiducial["latitude"])
    mocks = labels[0][1]
    validation = {
        "mocks": mocks,
        "test": read_document(scores[0]).provenance["test"],
        "same_cubes": same_cubes,
        "targets": judge({name: tests[mocks][name] for name in same_cubes}),
        "nulls": read_document(nulls).values,
        "cross_validation": read_document(cross_validation).values,
    }
    content: dict[str, Any] = {"training": training, "validation": validation, "test": tests, "maps": facts}
    content |= {"groups": read_document(masses)["groups"], "systematics": shifts}
    if outer:
        content["outer"] = {name: read_document(path).values for name, path in zip(("mocks", "sky"), outer)}
    write_document(output, content, fiducial.provenance | provenance)
