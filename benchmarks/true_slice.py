"""Draw a true slice beside two samples, on each level of a run's first test cube: true_slice.py RUN OUTPUT.png"""

import sys
from pathlib import Path

from darkmap.fields.cubes import PLANES
from darkmap.local.network.model import TrainedModel
from darkmap.local.network.sample_scores import SampleScores
from darkmap.local.results.figures.slices import DENSITY_LABEL, draw_density
from darkmap.report.style import PAGE, figure

run, output = map(Path, sys.argv[1:])
model, box = TrainedModel(run / "local/models/fiducial"), run / "simulations/test"
cubes = [level.settings.cube for level in (model.card, *model.card.levels.values())]
grids = [box / f"grid_{cube.scheme}_{cube.side / cube.cells}.h5" for cube in cubes]
mocks = model.card.mocks([box / "galaxies.h5", grids[0], run / "local/subcubes/fiducial/test.h5", *grids[1:]])
scores = SampleScores(
    predictor := model.predictor(), mocks, {name: model.level(name) for name in model.card.levels}
)
drawn = scores.draw(0, next(predictor([mocks.fixed(0)])))
with figure([output], PAGE, 2.3 * len(cubes), model.provenance | {"test": mocks.simulation}) as page:
    panels = page.subplots(len(cubes), 3, squeeze=False)
    for row, (name, (_, level)) in zip(panels, scores.levels.items()):
        shown = {"Truth": level.truth(0), "Sample 1": drawn[name][0][0], "Sample 2": drawn[name][1][0]}
        for axes, (title, cube) in zip(row, shown.items()):
            image = draw_density(axes, cube[:, :, level.cells // 2].T, level.side, PLANES[0])
            image.norm.vmin = 0.04
            axes.set(title=title, ylabel=axes.get_ylabel() * (axes is row[0]))
    page.colorbar(image, ax=panels, label=DENSITY_LABEL, aspect=35, pad=0.015, extend="both")
