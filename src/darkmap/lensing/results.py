"""The analysis's numbers: metrics.json and the tables."""

from pathlib import Path
from typing import Any

from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, read_document, write_document
from darkmap.learn.model_files import CARD
from darkmap.lensing.published import published
from darkmap.lensing.scores import lead
from darkmap.report.tables import escape, write_csv, write_latex

REFERENCE = "paper"  # the classifier that the others are compared with
CAPTION = (
    "Test maps. Errors come from leaving out each box or line of sight. The gain is in accuracy, over the paper's "
    "network on the same splits. Published values are for DUSTGRAIN (Peel et al. 2019)."
)


def write_metrics(
    *, scores: list[Path], names: list[str], example: Path, output: Path, provenance: Provenance
) -> None:
    """Gather the scores of each classifier, which `names` gives for each file, by noise level."""
    tests, found = [read_document(path) for path in scores], dict[str, dict[str, Any]]()
    for name, test in zip(names, tests):
        theirs = published(name, test["noise"], test["classes"])
        found.setdefault(name, {})[f"{test['noise']:g}"] = test["scores"] | {"published": theirs}
    for name, levels in found.items():
        for noise, score in levels.items():
            if name != REFERENCE and REFERENCE in found and "right_and_all" in score:
                score["against_paper"] = lead(score, found[REFERENCE][noise])
    content = {"classes": tests[0]["classes"], "classifiers": found}
    stored = read_arrays(example).values
    content |= {name: values for name, values in stored.items() if name.startswith("overflow")}
    write_document(output, content, provenance | {"simulation": tests[0].provenance["simulation"]})


def write_accuracy(*, metrics: Path, csv: Path, latex: Path, provenance: Provenance) -> None:
    """Write a row for each classifier and noise level."""
    document, rows = read_document(metrics), []
    for name, levels in document["classifiers"].items():
        for noise, score in levels.items():
            row = {"classifier": name, "noise": noise, "published_accuracy": score["published"]["accuracy"]}
            row |= {
                key: score.get(key) for key in ("accuracy", "accuracy_error", "log_loss", "calibration_gap")
            }
            rows.append(row | score.get("against_paper", {}))

    def cell(row: dict[str, Any], key: str) -> str:
        parts = (row.get(key), row.get(f"{key}_error"))
        return r" $\pm$ ".join(f"{part:.3f}" for part in parts if part is not None)

    keys = ("accuracy", "published_accuracy", "log_loss", "gain")
    lines = [[escape(row["classifier"]), row["noise"], *(cell(row, key) for key in keys)] for row in rows]
    provenance = provenance | {"simulation": document.provenance["simulation"]}
    write_csv(csv, rows, provenance)
    write_latex(
        latex,
        ["Classifier", "Noise", "Accuracy", "Published", "Log loss", "Gain"],
        lines,
        CAPTION,
        provenance,
    )


def write_architecture(*, model: Path, csv: Path, latex: Path, provenance: Provenance) -> None:
    """Write table 1: the network's layers."""
    card = read_document(model / CARD)
    rows = [layer | {"shape": " x ".join(map(str, layer["shape"]))} for layer in card["layers"]]
    lines = [[str(value).replace(" x ", r" $\times$ ") for value in row.values()] for row in rows]
    caption = (
        f"The network, with {sum(row['parameters'] for row in rows):,} parameters. For four redshifts and classes, "
        "Peel et al. (2019) list the same, with no normalization, and misprint the first convolution's 488 as 448."
    )
    provenance = provenance | {"simulation": card.provenance["simulation"]}
    write_csv(csv, rows, provenance)
    write_latex(latex, ["Layer", "Output shape", "Parameters"], lines, caption, provenance)
