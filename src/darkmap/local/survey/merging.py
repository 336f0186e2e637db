"""A catalogue with the distances of further ones."""

import logging

import numpy as np
import pandas as pd
from astropy.table import Table, vstack
from scipy.spatial import KDTree

from darkmap.errors import InputError
from darkmap.local.survey.matching import MATCH_ANGLE, MATCH_SPEED, directions
from darkmap.local.survey.observed import credible_errors
from darkmap.local.tuning import CatalogTuning

MOST_OFFSET, FEWEST_SHARED = 0.5, 5  # mag in the median, between the moduli of so many shared galaxies

MOST_APART = 0.25  # degrees, between two rows with the same PGC number

log = logging.getLogger(__name__)


def with_distances(catalog: Table, more: Table) -> Table:
    """Return a catalogue with another's distances and galaxies.

    A galaxy keeps the more precise of two distances, or else the later. Catalogues share their sources, so a mean would
    count some twice.
    """
    name, merged, given = more.meta["name"], catalog.copy(), len(more)
    more = more[np.isfinite(more["dm"] + more["e_dm"] + more["glon"] + more["glat"])]
    rows = _counterparts(more, catalog)
    apart = np.linalg.norm(directions(more) - directions(catalog[rows]), axis=1)
    elsewhere = (rows >= 0) & (apart > np.radians(MOST_APART))
    more, rows = more[~elsewhere], rows[~elsewhere]
    shared, new, rows = more[rows >= 0], more[(rows < 0) & np.isfinite(more["v_gsr"])], rows[rows >= 0]
    offsets = pd.Series(shared["dm"] - catalog["dm"][rows]).dropna()
    if len(offsets) >= FEWEST_SHARED and abs(offsets.median()) > MOST_OFFSET:
        raise InputError(
            f"The moduli of {name} are {offsets.median():+.2f} mag from those that {catalog.meta['name']} gives the "
            f"same {len(offsets)} galaxies. State their unit with --column, as in 'dist=NAME [Mpc/h]'."
        )
    if not len(shared) + len(new):
        raise InputError(
            f"{name} adds no distance to {catalog.meta['name']}. Each row needs a position and a distance with its "
            "error, and a galaxy that is not yet listed needs a velocity."
        )
    errors = np.append(catalog["e_dm"] + 0 * catalog["dm"], shared["e_dm"])
    errors = credible_errors(errors, CatalogTuning().least_error)
    better = ~(errors[rows] < errors[len(catalog) :])
    for column in {"dm", "e_dm", "v_gsr", "b_mag", "k_mag"}.intersection(more.colnames, catalog.colnames):
        taken = better if column in ("dm", "e_dm") else np.isnan(catalog[column][rows])
        merged[column][rows[taken]] = shared[column][taken]
    for column in set(catalog.colnames) - set(new.colnames):
        new[column] = np.full(len(new), "" if column == "name" else np.nan)
    if "name" in new.colnames and "name" not in merged.colnames:
        merged["name"] = ""
    merged = vstack([merged, Table(new[merged.colnames], meta={})])
    counts = {
        "for galaxies that had none": len(shared) - len(offsets),
        "for new galaxies": len(new),
        "in place of less precise ones": better.sum() - len(shared) + len(offsets),
        "unused beside more precise ones": np.sum(~better),
        "unused for lack of a velocity": len(more) - len(shared) - len(new),
        "unused because that PGC number lies elsewhere": elsewhere.sum(),
        "rows without a position, a distance or its error": given - len(elsewhere),
    }
    said = f"distances of {name}: " + ", ".join(
        f"{count:,} {what}" for what, count in counts.items() if count
    )
    log.info("The %s.", said)
    merged.meta = catalog.meta | {
        "name": f"{catalog.meta['name']} and {name}",
        "corrections": [*catalog.meta["corrections"], *more.meta["corrections"], said],
    }
    return merged


def _counterparts(more: Table, catalog: Table) -> np.ndarray:
    """Return each galaxy's row in the catalogue, or -1: by PGC number if both have one, and else by place."""
    known = np.flatnonzero(np.isfinite(catalog["glon"] + catalog["glat"]))
    apart, nearest = KDTree(directions(catalog[known])).query(directions(more))
    nearest = known[nearest]
    alike = (apart < np.radians(MATCH_ANGLE / 3600)) & np.isnan(more["pgc"] + catalog["pgc"][nearest])
    alike &= ~(np.abs(more["v_gsr"] - catalog["v_gsr"][nearest]) > MATCH_SPEED)
    numbered = pd.Series(np.arange(len(catalog)), np.asarray(catalog["pgc"]))[np.isfinite(catalog["pgc"])]
    rows = numbered.reindex(np.asarray(more["pgc"])).to_numpy(float)
    rows = np.where(np.isnan(rows), np.where(alike, nearest, -1), rows).astype(int)
    twice = pd.Series(rows).duplicated().to_numpy() & (rows >= 0)
    for first, second in KDTree(directions(more)).query_pairs(np.radians(MATCH_ANGLE / 3600)):
        apart = abs(more["v_gsr"][first] - more["v_gsr"][second])
        twice[second] |= np.isnan(more["pgc"][first] + more["pgc"][second]) and apart < MATCH_SPEED
    if twice.any():
        raise InputError(
            f"{more.meta['name']} lists the galaxy at (l, b) = ({more['glon'][twice][0]:.3f}, "
            f"{more['glat'][twice][0]:.3f}) more than once. Keep one row for it, or give each its PGC number."
        )
    return rows
