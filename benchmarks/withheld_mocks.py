"""The test of withheld distances on mocks, where the true flow can take it too: withheld_mocks.py RUN [MODEL]

It prints by how many standard errors each flow is ahead of the Gaussian process, over the first test observers.
"""

import sys
from pathlib import Path

import numpy as np

from darkmap.local.network.model import TrainedModel
from darkmap.local.survey.mock_catalog import published
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.validation.cross_validation import FOLDS, distances_in, plan_trial, score_distances

OBSERVERS = 24

run = Path(sys.argv[1])
model, box = (
    TrainedModel(Path(sys.argv[2]) if sys.argv[2:] else run / "local/models/fiducial"),
    run / "simulations/test",
)
mocks = model.card.mocks(
    [box / "galaxies.h5", box / "grid_cic_0.625.h5", run / "local/subcubes/fiducial/test.h5"]
)
predictor, leads = model.predictor(), {"true flow": [], "map": []}
for index in range(min(len(mocks), OBSERVERS)):
    table = published(mocks, index)
    trial = plan_trial(table, model.card.h, predictor.channels.estimator, mocks.rng(index, "folds"))
    seen = ObservedGalaxies.from_catalog(table, model.card.h)
    found = list(predictor(seen.withheld(trial.fold == fold) for fold in range(FOLDS)))
    flows = {
        "true flow": [mocks.true_flow(index)] * FOLDS,
        "map": [one.flow for one in found],
        "process": [one.grouped.flow for one in found],
    }
    predicted = {
        name: [distances_in(flow, mocks.side, trial) for flow in each] for name, each in flows.items()
    }
    scores = score_distances(trial, np.array(table["dm"]), np.array(table["e_dm"]), predicted, "process")[
        "methods"
    ]
    for name, values in leads.items():
        values.append(-scores[name]["excess_groups"] / scores[name]["excess_groups_error"])
for name, values in leads.items():
    print(
        f"{name}: a median of {np.median(values):.1f}, and above 2 for {np.sum(np.array(values) > 2)} of {len(values)}"
    )
