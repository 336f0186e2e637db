"""The outer level's galaxies: a redshift survey in K and a catalogue of distances, with each galaxy once."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from astropy.table import Table

from darkmap.constants import LIGHT
from darkmap.fields.frames import (
    SUN_IN_CMB,
    SUN_IN_GALAXY,
    angles,
    to_galactic,
)
from darkmap.fields.redshifts import unshifted
from darkmap.io.catalog import write_catalog
from darkmap.io.provenance import Provenance
from darkmap.local.survey.matching import cmb_redshift, counterparts, directions
from darkmap.local.survey.observed import credible_errors
from darkmap.local.tuning import CatalogTuning


@dataclass(frozen=True)
class RedshiftSample:
    """One row for each galaxy."""

    direction: np.ndarray
    """Supergalactic unit vectors."""
    redshift: np.ndarray
    """In the CMB frame."""
    k_mag: np.ndarray
    """NaN if the redshift survey does not list it."""
    modulus: np.ndarray
    """Of the luminosity distance, on the catalogue's own scale. NaN if it has none."""
    error: np.ndarray

    @classmethod
    def from_tables(cls, distances: Table, survey: Table) -> Self:
        """Join two tables of `read_catalog`. A survey that `write` wrote already has its distances."""
        survey = survey[np.isfinite(survey["v_gsr"] + survey["glon"] + survey["glat"])]
        listed = cls._of(survey)
        if survey.meta.get("joined"):
            return listed
        distances = distances[
            np.isfinite(sum(distances[key] for key in ("v_gsr", "glon", "glat", "dm", "e_dm")))
        ]
        measured, rows = cls._of(distances), counterparts(distances, survey)
        modulus, error = np.full((2, len(survey)), np.nan)
        errors = credible_errors(measured.error, CatalogTuning().least_error)
        modulus[rows[rows >= 0]], error[rows[rows >= 0]] = measured.modulus[rows >= 0], errors[rows >= 0]
        alone = rows < 0
        return cls(
            np.vstack([listed.direction, measured.direction[alone]]),
            np.append(listed.redshift, measured.redshift[alone]),
            np.append(listed.k_mag, np.full(alone.sum(), np.nan)),
            np.append(modulus, measured.modulus[alone]),
            np.append(error, errors[alone]),
        )

    @classmethod
    def _of(cls, table: Table) -> Self:
        direction = directions(table)
        columns = (
            np.asarray(table[key]) if key in table.colnames else np.full(len(table), np.nan)
            for key in ("k_mag", "dm", "e_dm")
        )
        return cls(direction, cmb_redshift(np.asarray(table["v_gsr"]), direction), *columns)

    def __len__(self) -> int:
        return len(self.redshift)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def write(self, path: Path, provenance: Provenance, *, observer: np.ndarray, mock: bool) -> None:
        """Write a table that `predict` takes as a redshift survey. `observer` is as `observer_of` gives it."""
        glon, glat = angles(to_galactic(self.direction))
        helio = unshifted(self.redshift, self.direction @ SUN_IN_CMB)
        columns = {"glon": glon, "glat": glat, "v_gsr": LIGHT * helio + self.direction @ SUN_IN_GALAXY}
        columns |= {"k_mag": self.k_mag, "dm": self.modulus, "e_dm": self.error}
        meta = {"name": provenance["catalog"], "mock": mock, "joined": True, "observer": observer.tolist()}
        write_catalog(
            path, Table({key: values.round(4) for key, values in columns.items()}, meta=meta), provenance
        )
