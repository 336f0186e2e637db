"""Put a run's fiducial model in the package, with its test scores and a mock catalogue: ship.py RUN

The mock is that of the run's first test observer, so it needs the test box.
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

from darkmap.io.provenance import record
from darkmap.io.store import read_document, write_document
from darkmap.learn.model_files import CARD
from darkmap.local import shipped
from darkmap.local.network.card import CARD_FORMAT, read_card, write_card
from darkmap.local.outer.card import OUTER_FOLDER, read_outer_card
from darkmap.local.outer.stages import write_outer_mock
from darkmap.local.statistics.intervals import headline_coverage
from darkmap.local.survey.mock_catalog import write_mock_catalog

HEADLINES = ("cubes", "rms_voxel", "mse_log_smoothed", "k_half", "flow_rms_residual")

run = Path(sys.argv[1])
shutil.rmtree(shipped.DATA, ignore_errors=True)
shutil.copytree(run / "local/models/fiducial", shipped.MODEL)

(card, made), scored = read_card(shipped.MODEL), read_document(run / "local/scores/fiducial/on_fiducial.json")
scores, outer_scores = scored["scores"], read_document(run / "local/outer/scores.json")
tested = f"{scores['sampled']['samples']['cubes']} test cubes"
levels = {
    name: level.model_copy(update={"coverage": headline_coverage(scores["levels"][name], tested)})
    for name, level in card.levels.items()
}
headlines = {"box": scored.provenance["test"]} | {name: scores[name] for name in HEADLINES}
headlines["outer"] = {"box": outer_scores.provenance["test"]} | {
    key: outer_scores[key] for key in ("zones", "scores")
}
update = {
    "coverage": headline_coverage(scores["posterior"], tested),
    "levels": levels,
    "test_scores": headlines,
}
write_card(shipped.MODEL, card.model_copy(update=update), made)
outer, made = read_outer_card(shipped.MODEL / OUTER_FOLDER)
write_document(
    shipped.MODEL / OUTER_FOLDER / CARD,
    outer.plain() | {"coverage": outer_scores["coverage"]},
    made,
    CARD_FORMAT,
)

box = run / "simulations/test"
test = [box / "galaxies.h5", box / "grid_cic_0.625.h5", run / "local/subcubes/fiducial/test.h5"]
with tempfile.TemporaryDirectory() as scratch:
    near, far, truth = (Path(scratch, name) for name in ("near.ecsv", "far.ecsv", "truth.fits"))
    write_mock_catalog(
        test=test, survey=run / "local/survey.json", catalog=near, truth=truth, provenance=record({}, [])
    )
    write_outer_mock(test=test, survey=run / "local/outer/survey.json", output=far, provenance=record({}, []))
    for table, packed in ((near, shipped.MOCK), (far, shipped.OUTER_MOCK)):
        packed.write_bytes(gzip.compress(table.read_bytes(), mtime=0))
