"""The error of v_pec that would remain with a perfect outer map: python benchmarks/sight_line_limit.py RUN.

The sight lines are fitted and scored as usual, but read the true density and flow in place of the network's.
"""

import sys
from pathlib import Path

import numpy as np

from darkmap.constants import LIGHT
from darkmap.fields.cubes import gather
from darkmap.local.network.outer_calibration import chosen_galaxies, fit_posterior
from darkmap.local.outer.card import read_outer_card
from darkmap.local.outer.posterior import posterior, quantiles
from darkmap.local.outer.sight_lines import SightLines, sight_fields

CUBES = 10

run = Path(sys.argv[1])
card = read_outer_card(run / "local/outer/model")[0]


def examples(name):
    box, cube = run / "simulations" / name, card.settings.cube
    files = [
        box / "galaxies.h5",
        box / f"grid_cic_{cube.side / cube.cells}.h5",
        run / f"local/outer/observers/{name}.h5",
    ]
    mocks = card.mocks(files)
    reconstructor = card.reader(mocks.side).reconstructor
    for index in range(CUBES):
        sample, density, flow = (
            mocks.fixed(index),
            np.ascontiguousarray(mocks.truth(index)),
            mocks.true_flow(index),
        )
        outputs = {"mean": np.log10([density + cube.floor] * 2), "flow": flow, "coarse_spread": 0 * flow}
        lines = SightLines(
            sight_fields(reconstructor(sample), outputs, mocks.side, 1, card.tuning.sight), card.tuning.sight
        )
        galaxies = chosen_galaxies(sample, lines, 4000, mocks.rng(index, "scored galaxies"))
        yield galaxies, lines(galaxies.direction, galaxies.redshift), density, mocks.side


weights, squares = fit_posterior([example[:2] for example in examples("outer_validation")], 1), []
for galaxies, nodes, density, side in examples("outer_test"):
    chance, mean, _ = posterior(weights, nodes)
    position = galaxies.direction * quantiles(nodes.edges, chance)["median"][:, None]
    far = LIGHT * galaxies.redshift > 2000
    errors, around = (
        (galaxies.host_velocity - mean)[far],
        gather(density[..., None], side, position[far])[:, 0],
    )
    squares.append([np.mean(errors**2), np.mean(errors[around > np.quantile(around, 0.8)] ** 2)])
print("rms error in km/s, over all and in the densest fifth:", np.sqrt(np.mean(squares, axis=0)).round())
