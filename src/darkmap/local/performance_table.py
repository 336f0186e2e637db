"""Table 2 of Hong et al. (2021): scores on test cubes."""

from pathlib import Path
from typing import Any

from darkmap.io.store import read_document
from darkmap.local.correlation import KS_RANGES
from darkmap.report.tables import escape, write_csv, write_latex

RANGES = [f"{low}-{high}" for low, high in KS_RANGES]
CAPTION = (
    r"Scores on test cubes. The residual is $\log_{10}(\rho_{\rm pred}/\rho_{\rm true})$ over the cube. KS compares "
    r"the correlation functions across cubes, over ranges in Mpc/$h$. The rms errors are those of $\log_{10}\rho$ "
    r"in the inscribed sphere, per voxel and smoothed by 2 Mpc/$h$."
)


def write_performance_table(
    *, scores: list[Path], labels: list[tuple[str, str]], csv: Path, latex: Path
) -> None:
    """Write a row for each file of scores, labelled by its model and the kind of mocks."""
    documents = [read_document(path) for path in scores]
    rows, cells = [], []
    for (model, mocks), document in zip(labels, documents):
        found = document["scores"]
        spreads = {"residual": found.get("cube_residual", {})}
        spreads |= {f"ks_{name}": found.get("ks", {}).get(name, {}) for name in RANGES}
        row: dict[str, Any] = {"model": model, "mocks": mocks}
        row |= {
            f"{name}_{part}": spread.get(part) for name, spread in spreads.items() for part in ("mean", "std")
        }
        row |= {name: value for name, value in found.items() if name.startswith("rms_")}
        rows.append(row | {key: document.provenance[key] for key in ("test", "catalog", "simulation")})
        errors = [f"{found[name]:.3f}" for name in ("rms_voxel", "rms_smoothed_log")]
        cells.append([escape(model), mocks, *(_plus_minus(**spread) for spread in spreads.values()), *errors])
    header = [
        "Model",
        "Mocks",
        "Residual",
        *(f"KS, {name.replace('-', '--')}" for name in RANGES),
        "rms",
        "rms, smoothed",
    ]
    write_csv(csv, rows, documents[0].provenance)
    write_latex(latex, header, cells, CAPTION, documents[0].provenance)


def _plus_minus(mean: float | None = None, std: float | None = None) -> str:
    return "" if mean is None else rf"${mean:.3f} \pm {std:.3f}$"
