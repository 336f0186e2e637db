"""A survey's redshift bins, as weighted sums of maps whose sources each lie at one redshift."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.table import Table

from darkmap.errors import InputError, unreadable
from darkmap.fields.lenses import comoving_distance, lensing_kernel
from darkmap.io.labels import read_cells
from darkmap.io.sheet import to_numbers
from darkmap.lensing.geometry import FURTHEST, PAPER_PIXEL, REDSHIFT_TOLERANCE
from darkmap.lensing.settings import Survey

OMEGA_M = 0.3  # the weights hardly depend on it
MISFIT = 0.05  # of a bin's lensing kernel, in the rms along the line of sight
REDSHIFT_TITLES = ("z_mid", "zmid", "z", "redshift", "z_centre", "z_center")
EDGE_TITLES = ("z_low", "z_high", "z_min", "z_max", "zmin", "zmax")


@dataclass(frozen=True)
class Bins:
    """The bins, the nearest first."""

    redshifts: np.ndarray
    """The mean of each."""
    weights: np.ndarray
    """Of each source plane, as (bins, planes)."""
    noise: np.ndarray
    """The standard deviation in a pixel of the paper's size."""


def survey_bins(survey: Survey, planes: Sequence[float]) -> Bins:
    """Fit each bin's lensing kernel with those of the source `planes`, and refuse a poor fit."""
    path, (redshifts, shares) = survey.n_of_z, read_n_of_z(survey.n_of_z)
    for key in ("galaxies", "ellipticity"):
        if len(getattr(survey, key)) not in (1, len(shares)):
            raise InputError(
                f"{path} has {len(shares)} bins, but lensing.survey.{key} has {len(getattr(survey, key))} values. "
                "Give one for each bin, or one for all."
            )
    means = shares @ redshifts
    if np.any(np.diff(means, prepend=0) < 2 * REDSHIFT_TOLERANCE):
        raise InputError(
            f"The bins of {path} have the mean redshifts {', '.join(f'{mean:.2f}' for mean in means)}. "
            "Give only one column for each bin, the nearest first."
        )
    distances = np.linspace(0, float(comoving_distance(max(redshifts[-1], *planes), OMEGA_M)), 1000)
    wanted = shares @ lensing_kernel(distances, np.maximum(redshifts, 1e-6), OMEGA_M)
    kernels = lensing_kernel(distances, planes, OMEGA_M)
    weights = np.linalg.lstsq(kernels.T, wanted.T)[0].T
    misfits = np.linalg.norm(weights @ kernels - wanted, axis=1) / np.linalg.norm(wanted, axis=1)
    if misfits[worst := misfits.argmax()] > MISFIT:
        low, high = redshifts[np.searchsorted(shares[worst].cumsum(), (0.05, 0.98))]
        raise InputError(
            f"Maps at z = {', '.join(f'{plane:g}' for plane in planes)} miss the lensing kernel of bin {worst + 1} of "
            f"{path} by {misfits[worst]:.0%}, where {MISFIT:.0%} is allowed. Add source redshifts between "
            f"{low:.2f} and {high:.2f} to lensing.maps.redshifts."
        )
    noise = np.divide(survey.ellipticity, np.sqrt(survey.galaxies) * PAPER_PIXEL)
    return Bins(means, weights, np.broadcast_to(noise, len(means)))


def read_n_of_z(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return the rising redshifts, and each bin's share of galaxies at each. Without a header the first column is z."""
    if path.suffix.lower() in (".fits", ".fit"):
        try:
            with fits.open(path) as file:
                sources = "NZ_SOURCE" if "NZ_SOURCE" in file else 1  # as in the files of two-point data
                table = Table(file[sources].data).to_pandas().astype(float)
        except (OSError, ValueError, IndexError, TypeError) as error:
            raise unreadable(path, error, "a FITS table of n(z)", damaged=True) from error
    else:
        cells, header = read_cells(path, "redshift")
        # Words that name no redshift are a title, and no header.
        header = header if header and any(word.lower().startswith(("z", "red")) for word in header) else None
        titles = header or ["z", *map(str, range(1, cells.shape[1]))]
        table = pd.DataFrame(
            {at: to_numbers(path, cells[at].rename(titles[at]), cells) for at in range(len(titles))}
        ).set_axis(titles, axis=1)
    table = table.rename(columns=str.lower)
    if table.columns.has_duplicates:
        raise InputError(f"{path} has two columns of one name. Mend its header.")
    title, edges = (
        next((title for title in REDSHIFT_TITLES if title in table), None),
        table.filter(EDGE_TITLES),
    )
    if title is None and edges.shape[1] == 2:
        table[title := "z"] = edges.mean(axis=1)
    table = table.sort_values(title) if title else table
    counts = table.drop(columns=[*REDSHIFT_TITLES, *EDGE_TITLES], errors="ignore").to_numpy(float).T
    if title is None or not len(counts):
        raise InputError(
            f"{path} needs a column z and one for each bin, and has {', '.join(table)}. Mend its header."
        )
    redshifts = table[title].to_numpy(float)
    if not (0 <= redshifts[0] <= redshifts[-1] <= 2 * FURTHEST and np.all(np.diff(redshifts) > 0)):
        raise InputError(
            f"The column {title} of {path} must hold distinct redshifts from 0 to {2 * FURTHEST}. Mend it."
        )
    if not np.all(counts.sum(axis=1) > 0) or not np.isfinite(counts).all():
        raise InputError(f"A bin of {path} is empty, or lacks a value. Mend it, or remove its column.")
    if edges.shape[1] == 2:
        counts = counts * np.ptp(edges.loc[table.index].to_numpy(), axis=1)
    elif len(redshifts) > 1:
        counts = counts * np.gradient(redshifts)
    return redshifts, counts / counts.sum(axis=1, keepdims=True)
