"""The default training's validation loss under changed settings: training_loss.py results/quickstart SEED YAML...

For example, '{reuse_mocks: false}' or '{training: {precision: mixed_bfloat16}}'.
"""

import sys
import tempfile
from pathlib import Path

import yaml

from darkmap.io.provenance import record
from darkmap.io.store import read_document
from darkmap.local.network.training import TRAINING_RECORD, train_network
from darkmap.local.settings import Method

run, seed = Path(sys.argv[1]), int(sys.argv[2])
splits = {
    split: [run / f"simulations/{split}/{name}" for name in ("galaxies.h5", "grid_cic_0.625.h5")]
    + [run / f"local/subcubes/fiducial/{split}.h5"]
    for split in ("train", "validation")
}
for change in sys.argv[3:]:
    with tempfile.TemporaryDirectory() as scratch:
        output, method = Path(scratch, "training"), Method(**yaml.safe_load(change))
        train_network(
            **splits,
            output=output,
            method=method,
            seed=seed,
            survey=run / "local/survey.json",
            provenance=record({}, []),
        )
        history = read_document(output / TRAINING_RECORD)["history"]
    print(
        change,
        *(f"{row['validation_loss']:.4f}" for row in history),
        f"in {history[-1]['seconds']:.0f} s",
        flush=True,
    )
