"""Table 2 of Hong et al. (2021): scores on test cubes."""

from pathlib import Path
from typing import Any

from darkmap.io.store import read_document
from darkmap.local.statistics.correlation import KS_RANGES
from darkmap.local.validation.published import PERFORMANCE, counterpart
from darkmap.report.tables import escape, write_csv, write_latex

RANGES = [f"{low}-{high}" for low, high in KS_RANGES]
SPREADS = ["residual", *(f"ks_{name}" for name in RANGES)]
HEADER = [
    "Model",
    "Mocks",
    "Cubes",
    "Residual",
    *(f"KS, {name.replace('-', '--')}" for name in RANGES),
    "rms",
    "rms, smoothed",
]
CAPTION = (
    r"Scores on test cubes. The residual is $\log_{10}(\rho_{\rm pred}/\rho_{\rm true})$ over the cube. "
    r"KS compares the correlation functions across cubes, over ranges in Mpc/$h$. The rms errors are those "
    r"of $\log_{10}\rho$ in the inscribed sphere, per voxel and smoothed by 2 Mpc/$h$. Published values "
    r"(Hong et al. 2021) are for validation cubes of TNG or EAGLE with exact distances."
)


def write_performance_table(
    *, scores: list[Path], labels: list[tuple[str, str]], csv: Path, latex: Path
) -> None:
    """Write a row for each file of scores, labelled by its model and the kind of mocks."""
    documents = [read_document(path) for path in scores]
    rows, cells = [], []
    for (model, mocks), document in zip(labels, documents):
        found = document["scores"]
        spreads = [found.get("cube_residual", {}), *(found.get("ks", {}).get(name, {}) for name in RANGES)]
        ours = [(spread.get("mean"), spread.get("std")) for spread in spreads]
        published = PERFORMANCE.get(counterpart(model), ())
        row: dict[str, Any] = {
            "model": model,
            "mocks": mocks,
            "cubes": found["cubes"],
            "published_model": counterpart(model) if published else "",
        }
        for index, name in enumerate(SPREADS):
            row[f"{name}_mean"], row[f"{name}_std"] = ours[index]
            row[f"published_{name}_mean"], row[f"published_{name}_std"] = (
                published[index] if published else (None, None)
            )
        row |= {name: value for name, value in found.items() if name.startswith("rms_")}
        rows.append(row | {key: document.provenance[key] for key in ("test", "catalog", "simulation")})
        errors = [f"{found[name]:.3f}" for name in ("rms_voxel", "rms_smoothed_log")]
        cells.append(
            [escape(model), mocks, str(found["cubes"]), *(_plus_minus(*pair) for pair in ours), *errors]
        )
        if published:
            title = rf"\quad\textit{{published {counterpart(model)}}}"
            cells.append([title, "exact", "", *(_plus_minus(*pair) for pair in published), "", ""])
    write_csv(csv, rows, documents[0].provenance)
    write_latex(latex, HEADER, cells, CAPTION, documents[0].provenance)


def _plus_minus(mean: float | None, std: float | None) -> str:
    return "" if mean is None else rf"${mean:.3f} \pm {std:.3f}$"
