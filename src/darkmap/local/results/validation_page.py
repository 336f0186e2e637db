"""validation.md: a run's tests, as a page for its referee."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from darkmap.io.atomic import atomic
from darkmap.io.store import read_document
from darkmap.local.results.masses_table import HEADER, mass_cells
from darkmap.local.statistics.intervals import KINDS, LEVELS, SUBSETS
from darkmap.report.credit import credit
from darkmap.report.tables import escape_markdown, markdown_table

Scores = Mapping[str, Any]
ACCURACY = {
    "rms_voxel": ("rms per voxel", 3),
    "mse_log_smoothed": ("MSE at 2 Mpc/h", 4),
    "k_half": ("k at r = 0.5", 2),
    "flow_rms_residual": ("Error of the flow, km/s", 0),
}
SHAPES = {
    "filament_share": ("Share of dense voxels on filaments", 3),
    "voids": ("Voids in a cube", 0),
    "infall_correlation": ("Correlation of unexpected density and infall", 2),
}


def write_validation_page(*, metrics: Path, output: Path) -> None:
    """Lay out the tests in metrics.json."""
    found = read_document(metrics)
    checks = found["validation"]
    tests = found["test"][checks["mocks"]]
    ours = tests["fiducial"]
    parts = [
        "# Validation",
        escape_markdown(credit(found.provenance | {"test": checks["test"]})),
        (
            f"Scores are within the inscribed spheres of {ours['cubes']} test observers, at least "
            f"{ours['observer_separation']:g} Mpc/h apart. Errors come from leaving out each of {ours['regions']} "
            "regions of the box. Logarithms are to base 10, and k is in h/Mpc."
        ),
        "## Targets",
        markdown_table(["Measure", "Measured", "Target", "Met"], map(_target_cells, checks["targets"])),
        *_accuracy(tests, checks["same_cubes"], found["training"]),
        *(_posterior(tests) if "posterior" in ours else ()),
        *_nulls(checks["nulls"]),
        *_cross_validation(checks["cross_validation"]),
        "## Masses",
        "Of all matter in spheres, in 1e12 Msun/h. Lengths are in Mpc/h.",
        markdown_table(HEADER[: len((rows := list(map(mass_cells, found["groups"])))[0])], rows),
    ]
    with atomic(output) as draft:
        draft.write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _number(scores: Scores, name: str, digits: int, index: int | None = None) -> str:
    """Return a score, or one item of it, with any error."""
    pair = (scores.get(key) for key in (name, f"{name}_error"))
    values = (value if value is None or index is None else value[index] for value in pair)
    return " \N{PLUS-MINUS SIGN} ".join(f"{value:.{digits}f}" for value in values if value is not None)


def _target_cells(row: Scores) -> list[str]:
    least, most = row["allowed"]
    allowed = (
        f"at least {least:g}" if most is None else f"{least:g} to {most:g}" if least else f"at most {most:g}"
    )
    measured = " to ".join(dict.fromkeys(f"{value:.3g}" for value in row["range"]))
    return [row["measure"], measured, allowed, "yes" if row["met"] else "no"]


def _accuracy_cells(scores: Scores) -> list[str]:
    return [_number(scores, name, digits) for name, (_, digits) in ACCURACY.items()]


def _accuracy(tests: Mapping[str, Scores], same: list[str], training: Scores) -> Iterator[str]:
    rows, best = [], {}
    for name, scores in tests.items():
        seconds = f"{training[name]['seconds']:.0f}" if name in training else ""
        variants = {name: scores, f"{name}, rescaled": scores.get("rescaled")}
        for title, variant in variants.items():
            if variant:
                rows.append(
                    [title + ", on its own cubes" * (name not in same), seconds, *_accuracy_cells(variant)]
                )
                best[name] = title, variant
        for source, variant in scores.get("sampled", {}).items():
            rows.append(
                [f"{name}, mean of the {source} on {variant['cubes']} cubes", "", *_accuracy_cells(variant)]
            )
    yield "## Accuracy"
    yield (
        "The errors are those of the log density, and of the log of the density smoothed by 2 Mpc/h. "
        "Zones of density go by that smoothed truth."
    )
    yield markdown_table(["Method", "Training, s", *(title for title, _ in ACCURACY.values())], rows)
    titles, columns = zip(*(best[name] for name in same))
    by_zone = (
        [zone, *(_number(scores, "mse_log_smoothed_by_zone", 3, index) for scores in columns)]
        for index, zone in enumerate(columns[0]["zones"])
    )
    yield markdown_table(["MSE at 2 Mpc/h", *titles], by_zone)
    yield "![r(k), transfer function and errors by zone](figures/accuracy.png)"


def _posterior(tests: Mapping[str, Scores]) -> Iterator[str]:
    def covered(scores: Scores, kind: str, index: int) -> str:
        return " / ".join(_number(scores, f"coverage_{level}_{kind}", 1, index) for level in LEVELS)

    ours, zones = tests["fiducial"]["posterior"], list(enumerate(tests["fiducial"]["zones"]))
    levels = tests["fiducial"].get("levels", {})
    others = {
        name: scores["posterior"]
        for name, scores in tests.items()
        if name != "fiducial" and "posterior" in scores
    }
    others |= {f"the level {name}": scores for name, scores in levels.items()}
    rows = [[zone, *(covered(ours, kind, index) for kind in KINDS)] for index, zone in zones]
    rows += [
        [f"all, for {name}", *(covered(scores, kind, 0) for kind in KINDS)] for name, scores in others.items()
    ]
    yield "## Intervals"
    yield "The share of true values in the 68% / 95% intervals, in per cent. Zones of density go by the map."
    yield markdown_table(["Zone", *KINDS.values()], rows)
    every = {"fiducial": ours} | others
    rows = [
        [subject, *(covered(scores, kind, 0) for scores in every.values())]
        for kind, subject in SUBSETS.items()
    ]
    rows += [
        [
            f"{title}: truth / samples",
            *(
                " / ".join(_number(scores, name, digits, index) for index in (0, 1))
                for scores in every.values()
            ),
        ]
        for name, (title, digits) in SHAPES.items()
    ]
    yield markdown_table(["", *every], rows)
    yield (
        f"The decay integral has {covered(ours, 'decay_pixels', 0)}, and the annihilation integral "
        f"{covered(ours, 'annihilation_pixels', 0)}."
    )
    columns = {
        "mass_true_over_predicted": ("Mass in spheres, true over expected", 2),
        "mass_scatter": ("Its scatter, dex", 2),
        "flow_rms_residual": ("Error of a velocity component, km/s", 0),
        "flow_rms_true": ("Its true rms", 0),
    }
    rows = [
        [zone, *(_number(ours, name, digits, index) for name, (_, digits) in columns.items())]
        for index, zone in zones
    ]
    yield markdown_table(["Zone", *(title for title, _ in columns.values())], rows)
    yield "![Coverage, spectra, the one-point distribution and mass recovery](figures/calibration.png)"


def _nulls(nulls: Mapping[str, Scores]) -> Iterator[str]:
    rows = [
        [
            name,
            *_accuracy_cells(scores),
            _number(scores, "flow_correlation", 2),
        ]
        for name, scores in nulls.items()
    ]
    yield "## Null tests"
    yield f"On the first {nulls['unchanged']['cubes']} test cubes."
    yield markdown_table(["Data", *(title for title, _ in ACCURACY.values()), "r of the flow"], rows)


def _cross_validation(trial: Scores) -> Iterator[str]:
    columns = {
        "H0": ("H0", 1),
        "chi2_moduli": ("chi-squared, moduli", 0),
        "excess_moduli": ("Above fiducial", 0),
        "chi2_groups": ("chi-squared, groups", 0),
        "excess_groups": ("Above fiducial", 0),
    }
    rows = [
        [method, *(_number(scores, name, digits) for name, (_, digits) in columns.items())]
        for method, scores in trial["methods"].items()
    ]
    yield "## Withheld distances"
    yield (
        f"On the catalogue itself: {trial['moduli']:,} moduli in {trial['groups']:,} groups and "
        f"{trial['folds']} folds. Errors come from leaving out each twelfth of the sky. The members of a "
        "group share the error of its redshift. The groups' chi-squared allows for that, and so is the one that "
        "compares flows; that of the moduli counts a cluster's one error once for each member."
    )
    yield markdown_table(["Flow", *(title for title, _ in columns.values())], rows)
