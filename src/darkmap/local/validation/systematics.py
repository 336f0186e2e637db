"""Table 3 of Hong et al. (2021): how far each comparison model moves the sky map."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.fields.shells import outside_mask
from darkmap.io.products import read_sky
from darkmap.io.store import Stored
from darkmap.local.validation.published import SHELLS, SYSTEMATICS, counterpart
from darkmap.report.tables import escape, write_csv, write_latex

CAPTION = (
    r"Systematics $\Delta_{\rm sys}$: the shift of $\log_{10}\Sigma$ from the fiducial map, over that map's "
    r"deviation under distance errors. A model's first line has the mean of $|\Delta_{\rm sys}|$ outside the "
    r"mask, with its median and 68\% range. Published means are from Hong et al. (2021)."
)
FURTHER_LINES = {
    "published": ("published_mean", ".2f"),
    "signed": ("signed_mean", "+.2f"),
    "in the mask": ("masked_mean", ".2f"),
    "in the mask, signed": ("masked_signed_mean", "+.2f"),
}


def shifts(fiducial: Stored, other: Stored) -> np.ndarray:
    """Return (log10 Sigma - log10 Sigma_fiducial) over the fiducial deviation, in the shells that both have."""
    shared = slice(min(len(fiducial["edges"]), len(other["edges"])) - 1)
    # Only the fiducial map has samples, so the networks' own means are what can be compared.
    ours, theirs = (
        sky.values.get("NETWORK_COARSE_COLUMN", sky["COARSE_COLUMN"]) for sky in (fiducial, other)
    )
    difference = np.log10(theirs[shared] / ours[shared])
    deviation = fiducial["COARSE_LOG_STD"][shared]
    return np.divide(difference, deviation, out=np.full_like(difference, np.nan), where=deviation > 0)


def systematics(fiducial: Path, others: dict[str, Path], latitude: float) -> list[dict[str, Any]]:
    """Return a row for each model and shell. Plain names are for the sky outside the mask."""
    reference = read_sky(fiducial)
    high = outside_mask(reference["COARSE_COLUMN"], latitude)
    rows = []
    for model, path in others.items():
        other = read_sky(path)
        for (inner, outer), shift in zip(
            pairwise(reference["edges"]), shifts(reference, other).astype(float)
        ):
            lower, median, upper = np.percentile(np.abs(shift[high]), (16, 50, 84))
            row = {"model": model, "inner": inner, "outer": outer, "mean": np.abs(shift[high]).mean()}
            row |= {"median": median, "lower": lower, "upper": upper, "signed_mean": shift[high].mean()}
            if not high.all():
                row |= {"masked_mean": np.abs(shift[~high]).mean(), "masked_signed_mean": shift[~high].mean()}
            row["published_mean"] = dict(zip(SHELLS, SYSTEMATICS.get(counterpart(model), ()))).get(
                (inner, outer)
            )
            rows.append(row | {"simulation": other.provenance["simulation"]})
    return rows


def write_systematics_table(
    *, fiducial: Path, others: list[Path], names: list[str], latitude: float, csv: Path, latex: Path
) -> None:
    """Write the table for the sky maps `others` of the models `names`."""
    reference = read_sky(fiducial)
    rows = systematics(fiducial, dict(zip(names, others)), latitude)
    header = ["Model", *(f"{inner:g}--{outer:g} Mpc/$h$" for inner, outer in pairwise(reference["edges"]))]
    cells = []
    for name in names:
        shells = [row for row in rows if row["model"] == name]
        cells.append([escape(name), *(_cell(**row) for row in shells)])
        for title, (key, form) in FURTHER_LINES.items():
            if shells[0].get(key) is not None:
                values = ["" if row[key] is None else f"${row[key]:{form}}$" for row in shells]
                cells.append([rf"\quad\textit{{{title}}}", *values])
    write_csv(csv, rows, reference.provenance)
    write_latex(latex, header, cells, CAPTION, reference.provenance)


def _cell(mean: float, median: float, lower: float, upper: float, **_: Any) -> str:
    return f"{mean:.2f} (${median:.2f}^{{+{upper - median:.2f}}}_{{-{median - lower:.2f}}}$)"
