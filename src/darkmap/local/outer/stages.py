"""The stages that give the outer level its catalogue and its survey model."""

import logging
from pathlib import Path

import numpy as np

from darkmap.io.catalog import read_catalog, read_k_survey
from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.local.outer.mocks import OuterMocks
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import OuterSurvey, read_outer_survey
from darkmap.local.settings import SurveyRange, Variations
from darkmap.local.survey.matching import observer_of

log = logging.getLogger(__name__)


def join_survey(*, catalog: Path, source: Path, label: str, output: Path, provenance: Provenance) -> None:
    """Join the distances of a catalogue to a redshift survey in K, if they will do for the outer level."""
    distances, survey = read_catalog(catalog), read_k_survey(source)
    sample, name = RedshiftSample.from_tables(distances, survey), f"{distances.meta['name']} with {label}"
    OuterSurvey.fitted(sample, name)
    measured = np.isfinite(sample.modulus)
    log.info(
        "%d galaxies; of the %d with a distance, %s lists %d",
        len(sample),
        measured.sum(),
        label,
        np.isfinite(sample.k_mag[measured]).sum(),
    )
    sample.write(
        output, provenance | {"catalog": name}, observer=observer_of(survey), mock=survey.meta["mock"]
    )


def model_outer_survey(
    *,
    output: Path,
    variations: Variations,
    provenance: Provenance,
    catalog: Path | None = None,
    survey_range: SurveyRange | None = None,
) -> None:
    """Write the survey model of a joined catalogue or, without one, that of Cosmicflows-3 with 2MRS."""
    if catalog:
        name = (table := read_k_survey(catalog)).meta["name"]
        survey = OuterSurvey.fitted(RedshiftSample.from_tables(table, table), name)
    else:
        survey, name = OuterSurvey.like_2mrs(), "Cosmicflows-3 with 2MRS"
    write_document(
        output,
        {"survey": survey.model_copy(update={"variations": variations, "range": survey_range}).plain()},
        provenance | {"catalog": name},
    )


def write_outer_mock(*, test: list[Path], survey: Path, output: Path, provenance: Provenance) -> None:
    """Write what the observer of the mock catalogue would find further out, where its box repeats."""
    mocks = OuterMocks(test, read_outer_survey(survey)[0])
    sample, motion = mocks.fixed(0), mocks.galaxies["velocity"][mocks.subcubes["row"][0]] - mocks.frame(0)
    name = f"2MRS-like mock from periodic copies of {mocks.simulation}"
    listed = sample[np.isfinite(sample.k_mag) | np.isfinite(sample.modulus)]
    listed.write(
        output,
        provenance | {"catalog": name},
        observer=mocks.symmetry(0).of_vectors(motion[None])[0],
        mock=True,
    )
