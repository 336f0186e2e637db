"""Leaving a user's own objects out of a catalogue, so that a map does not return their distances to them."""

import logging
from pathlib import Path

import numpy as np
from astropy.table import Table
from scipy.spatial import KDTree

from darkmap.constants import LIGHT
from darkmap.fields.gravity import HUBBLE
from darkmap.io.targets import read_targets
from darkmap.local.survey.matching import MATCH_SPEED, cmb_redshift, directions, target_redshifts

# A supernova lies some way from the centre of its host.
LEAST_ANGLE, HOST_RADIUS, NEAREST = np.radians(1 / 60), 0.03, 3.0  # the last two in Mpc/h

log = logging.getLogger(__name__)


def exclude_distances(catalog: Table, objects: Path) -> None:
    """Blank the distance of every galaxy at the position and the redshift of one of these objects."""
    direction, redshift = target_redshifts(read_targets(objects, {}))
    direction, redshift = (column[np.isfinite(direction[:, 0])] for column in (direction, redshift))
    listed = directions(catalog)
    own = cmb_redshift(np.asarray(catalog["v_gsr"]), listed)
    rows = np.flatnonzero(np.isfinite(own + np.asarray(catalog["dm"])))
    angles = np.maximum(HOST_RADIUS / np.maximum(LIGHT * own[rows] / HUBBLE, NEAREST), LEAST_ANGLE)
    near = KDTree(direction).query_ball_point(listed[rows], angles)
    # An object without a redshift is matched by position alone.
    matched = [
        row
        for row, found in zip(rows, near)
        if not np.all(LIGHT * np.abs(redshift[found] - own[row]) > MATCH_SPEED)
    ]
    catalog["dm"][matched] = catalog["e_dm"][matched] = np.nan
    catalog.meta["corrections"].append(f"{len(matched)} distances left out, of the objects in {objects.name}")
    log.info("%d distances are left out, for the %d objects of %s", len(matched), len(redshift), objects)
