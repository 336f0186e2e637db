"""A trained model's scores on test cubes."""

from pathlib import Path

from darkmap.io.provenance import Provenance
from darkmap.io.store import write_document
from darkmap.local.mocks import Mocks
from darkmap.local.model import TrainedModel
from darkmap.local.scoring import Scorer
from darkmap.local.survey import read_survey
from darkmap.progress import progress


def score_model(
    *,
    model: Path,
    test: list[Path],
    output: Path,
    drop_flagged: bool,
    provenance: Provenance,
    survey: Path | None = None,
) -> None:
    """Score on mocks that follow `survey` or, without one, on complete and exact catalogues."""
    trained = TrainedModel(model)
    observing, catalog = read_survey(survey)
    mocks = Mocks(test, observing, drop_flagged=drop_flagged)
    scorer = Scorer(mocks.cells, mocks.side, trained.method.cube.floor)
    cubes = trained.predict((mocks.fixed(index)[0] for index in range(len(mocks))), mocks.side)
    for index, (log_density, density) in enumerate(progress(cubes, "test cubes", len(mocks))):
        scorer.add(mocks.truth(index), log_density, density)
    labels = {
        "catalog": catalog,
        "simulation": trained.card.provenance["simulation"],
        "test": mocks.simulation,
    }
    write_document(output, scorer.results(), provenance | labels)
