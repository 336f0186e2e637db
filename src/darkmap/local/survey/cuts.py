"""The catalogue that is mapped, and what the cuts leave of it."""

import logging
from pathlib import Path

import numpy as np
from astropy.table import Table

from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog, write_catalog
from darkmap.io.provenance import Provenance
from darkmap.local.settings import Targets
from darkmap.local.survey.exclusion import exclude_distances
from darkmap.local.survey.footprint import require_whole_sky
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.real_sky import own_scale, require_real_sky
from darkmap.local.tuning import CatalogTuning

KEPT = "kept at their own distances"
ALSO_USED = (
    "The default recipe also counts a parent's galaxies that have only a redshift, and fits the flow to the distances "
    "of faint galaxies and of those outside the cube."
)

log = logging.getLogger(__name__)


def count_cuts(observed: ObservedGalaxies, targets: Targets, side: float) -> dict[str, int]:
    """Return the number of rows, how many fail each cut in turn, and how many are kept."""
    counts, kept = {"rows": len(observed)}, np.ones(len(observed), bool)
    for reason, passes in observed.cuts(targets, side).items():
        counts[reason] = int(np.sum(kept & ~passes))
        kept &= passes
    return counts | {"kept": int(kept.sum())}


def describe_cuts(counts: dict[str, int]) -> str:
    """Return `count_cuts` as lines of text."""
    return "\n".join(f"{count:>9,} {KEPT if label == 'kept' else label}" for label, count in counts.items())


def usable_galaxies(
    catalog: Table, h: float, targets: Targets, side: float, tuning: CatalogTuning = CatalogTuning()
) -> ObservedGalaxies:
    """Return every row of a catalogue, or refuse it if the cuts would leave none or it misses part of the sky."""
    observed = ObservedGalaxies.from_catalog(catalog, h, tuning)
    counts = count_cuts(observed, targets, side)
    if not counts["kept"]:
        raise InputError(
            f"{catalog.meta['name']} leaves no galaxy after the cuts:\n{describe_cuts(counts)}\n"
            "Check the columns' units, or relax the targets and cube settings."
        )
    require_whole_sky(
        observed, targets.latitude, catalog.meta["name"], redshifts=bool(catalog.meta["redshifts"])
    )
    return observed


def import_catalog(
    *,
    source: Path,
    output: Path,
    h: float,
    targets: Targets,
    side: float,
    provenance: Provenance,
    join: Path | None = None,
    redshifts: Path | None = None,
    exclude: Path | None = None,
    label: str | None = None,
    columns: dict[str, str] | None = None,
) -> None:
    """Write a user's catalogue in the standard columns, if it has galaxies to map."""
    catalog = read_catalog(source, join=join, redshifts=redshifts, mapped=columns, named=True, h=h)
    catalog.meta["name"] = label or catalog.meta["name"]
    if (own := own_scale(require_real_sky(catalog), h)) != h:
        log.warning("The distances of %s are on the scale of h = %g. Set its models' h to that.", source, own)
    if exclude:
        exclude_distances(catalog, exclude)
    counts = count_cuts(usable_galaxies(catalog, h, targets, side), targets, side)
    log.info("%s at h = %g:\n%s\n%s", catalog.meta["name"], h, describe_cuts(counts), ALSO_USED)
    write_catalog(output, catalog, provenance | {"catalog": catalog.meta["name"]})
