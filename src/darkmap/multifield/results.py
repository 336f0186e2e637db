"""The analysis's numbers: metrics.json, and the table of accuracies."""

from pathlib import Path
from typing import Any

import numpy as np

from darkmap.io.provenance import Provenance
from darkmap.io.store import Stored, read_document, write_document
from darkmap.learn.model_files import CARD
from darkmap.multifield.published import published_accuracy
from darkmap.report.tables import escape, write_csv, write_latex

BASELINES = {"mean": "mean", "power_spectrum": "$P(k)$", "both_spectra": "$P(k)$ and $P_{\\log}(k)$"}
CAPTION = (
    "Test maps. Accuracy is the mean predicted width over the estimate; the published one is for IllustrisTNG "
    "(Villaescusa-Navarro et al. 2021). Errors are rms, of the model and of each baseline, and the coverage is of "
    "68\\% intervals."
)


def write_metrics(
    *,
    models: list[Path],
    baselines: list[Path],
    scores: list[Path],
    tests: list[tuple[str, str]],
    nbody: list[bool],
    output: Path,
    provenance: Provenance,
) -> None:
    """Gather each model's training, baselines and tests. Its own suite is the first of its `tests`."""
    content: dict[str, Any] = {}
    for folder, baseline, gravity_only in zip(models, baselines, nbody):
        card = read_document(folder / CARD)
        found = {
            suite: read_document(path) for (model, suite), path in zip(tests, scores) if model == folder.name
        }
        (own, *others), compared = found.values(), read_document(baseline)
        content[folder.name] = {
            "simulation": card.provenance["simulation"],
            "fields": card["settings"]["fields"],
            "relative": card["settings"]["relative"],
            "weights": card["parameters"],
            "training_seconds": card["history"][-1]["seconds"],
            "published_accuracy": published_accuracy(card["settings"]["fields"], nbody=gravity_only),
            "stack": card.values.get("stack"),
            "baselines": compared["scores"],
            "baselines_by_suite": compared.values.get("tests", {}),
            "tests": {suite: test["scores"] for suite, test in found.items()},
            "overlap_percent": {suite: _overlap(own, other) for suite, other in zip(list(found)[1:], others)},
        }
    simulations = "; ".join(dict.fromkeys(model["simulation"] for model in content.values()))
    write_document(output, {"models": content}, provenance | {"simulation": simulations})


def write_accuracy(*, metrics: Path, csv: Path, latex: Path, provenance: Provenance) -> None:
    """Write a row for each model, test suite and parameter."""
    document, rows, lines = read_document(metrics), [], []
    for name, model in document["models"].items():
        for place, (suite, test) in enumerate(model["tests"].items()):
            for parameter, score in test["parameters"].items():
                published = None if place else model["published_accuracy"].get(parameter)
                baselines = model.get("baselines_by_suite", {}).get(
                    suite, {} if place else model["baselines"]
                )
                errors = [baselines[kind][parameter]["rms"] if baselines else None for kind in BASELINES]
                flagged, joint = test.get("flagged_percent"), test.get("joint", {}).get("all", {})
                row = {"model": name, "test_suite": suite, "parameter": parameter, **score}
                row |= {f"rms_{kind}_baseline": error for kind, error in zip(BASELINES, errors)}
                rows.append(
                    row
                    | {
                        **{f"joint_coverage_{level}": joint.get(f"coverage_{level}") for level in (68, 95)},
                        "flagged_percent": flagged,
                        "published_accuracy": published,
                        "simulation": model["simulation"],
                    }
                )
                numbers = (score["accuracy"], published, score["rms"], *errors, score["coverage_68"], flagged)
                cells = ("" if number is None else f"{number:.3g}" for number in numbers)
                lines.append([*map(escape, (name, suite, parameter)), *cells])
    provenance = provenance | {"simulation": document.provenance["simulation"]}
    header = [
        "Model",
        "Test",
        "Parameter",
        "Accuracy, \\%",
        "Published",
        "Error",
        *BASELINES.values(),
        "Coverage, \\%",
        "Flagged, \\%",
    ]
    write_csv(csv, rows, provenance)
    write_latex(latex, header, lines, CAPTION, provenance)


def _overlap(own: Stored, other: Stored) -> dict[str, float]:
    """Return the share of another suite's maps whose first field has a log mean or variance in the own central 95%."""
    shares = {}
    for name in ("log_mean", "log_variance"):
        low, high = np.percentile(own["each"][name], (2.5, 97.5))
        values = np.array(other["each"][name])
        shares[name] = 100 * np.mean((low <= values) & (values <= high))
    return shares
