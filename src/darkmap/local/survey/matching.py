"""Galaxies known by their direction and redshift alone, as surveys without common names list them."""

import numpy as np
import pandas as pd
from astropy.table import Table
from scipy.spatial import KDTree

from darkmap.constants import LIGHT
from darkmap.fields.frames import MILKY_WAY, SUN_IN_CMB, SUN_IN_GALAXY, to_supergalactic, unit_vectors
from darkmap.fields.redshifts import shifted

# Two entries are one galaxy within this ellipse, in arcseconds and km/s.
MATCH_ANGLE, MATCH_SPEED = 30.0, 600.0


def cmb_redshift(v_gsr: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Return the redshift in the CMB frame, along supergalactic unit vectors."""
    return shifted((v_gsr - direction @ SUN_IN_GALAXY) / LIGHT, direction @ SUN_IN_CMB)


def target_redshifts(targets: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the directions and the CMB redshifts of a table of `read_targets`. Each row may have another frame."""
    direction, none = directions(targets), np.full(len(targets), np.nan)
    v_gsr, v_helio, v_cmb = (
        np.asarray(targets.get(name, none), float) for name in ("v_gsr", "v_helio", "v_cmb")
    )
    others = cmb_redshift(np.where(np.isnan(v_helio), v_gsr, v_helio + direction @ SUN_IN_GALAXY), direction)
    return direction, np.where(np.isnan(v_cmb), others, v_cmb / LIGHT + 0 * direction[:, 0])


def directions(table: Table | pd.DataFrame) -> np.ndarray:
    """Return the supergalactic unit vectors of a table's rows."""
    return to_supergalactic(unit_vectors(np.asarray(table["glon"]), np.asarray(table["glat"])))


def observer_of(survey: Table) -> np.ndarray:
    """Return the motion in the CMB frame of the galaxy from which a survey was made."""
    return np.asarray(survey.meta.get("observer", MILKY_WAY))


def counterparts(first: Table, second: Table) -> np.ndarray:
    """Return for each row of `first` the row of `second` that is the same galaxy, or -1. No row is used twice."""
    scale = np.radians(MATCH_ANGLE / 3600)
    one, other = (
        np.column_stack([directions(table) / scale, np.asarray(table["v_gsr"]) / MATCH_SPEED])
        for table in (first, second)
    )
    apart, nearest = KDTree(other).query(one, distance_upper_bound=1)
    mutual = np.append(KDTree(one).query(other)[1], -1)[nearest] == np.arange(len(one))
    return np.where(np.isfinite(apart) & mutual, nearest, -1)
