# Paths and look-ups that several stages share.

import shutil
from functools import cache

from darkmap.config import BoxOnDisk, PublicBox
from darkmap.io.layouts import output_files, table_files
from darkmap.io.settings import CATALOG_FILES, CATALOG_TITLES
from darkmap.local import plan
from darkmap.runs.code_digest import code_digest
from darkmap.runs.contents import altered, cached, content
from darkmap.settings import NAME_PATTERN
from darkmap.simulate.settings import Universe

LOCAL = SETTINGS.local
MODELS = LOCAL.models
FIDUCIAL = MODELS["fiducial"]
MOCK = SETTINGS.catalog == "mock"
MAPPED = plan.mapped_models(LOCAL)
TESTS = plan.tests(LOCAL)

RUN = str(SETTINGS.folder)
OUT = f"{RUN}/local"
LOGS = f"{RUN}/logs"
TIMINGS = f"{RUN}/benchmarks"
BOX = f"{RUN}/simulations/{{simulation}}"
MAPS = f"{OUT}/maps/{{model}}"
SCORE = f"{OUT}/scores/{{model}}/on_{{test}}"
CATALOG = f"{OUT}/catalog.ecsv"
TRUTH = f"{OUT}/truth/density.fits" if MOCK else []
POSTERIOR = FIDUCIAL.network.posterior
LEVELS_OF_MAP = LOCAL.level_methods()
if (THIS_RUN.keeps_models or SETTINGS.archived) and Path(f"{OUT}/models/fiducial").exists():
    LEVELS_OF_MAP = {
        k: v for k, v in LEVELS_OF_MAP.items() if Path(f"{OUT}/models/fiducial/{k}.keras").exists()
    }
OUTER = SETTINGS.outer
KEEPS_FIDUCIAL = THIS_RUN.keeps_models and Path(f"{OUT}/models/fiducial").exists()
if SETTINGS.archived:
    OUTER = Path(f"{OUT}/outer/scores.json").exists() and LOCAL.outer
elif KEEPS_FIDUCIAL:
    OUTER = Path(f"{OUT}/models/fiducial/outer").exists() and OUTER
OUTER_CATALOG = f"{OUT}/outer/catalog.ecsv" if OUTER else []
OUTER_MODEL = f"{OUT}/outer/model" if OUTER else []
if OUTER and KEEPS_FIDUCIAL and not Path(OUTER_MODEL).exists():
    OUTER_MODEL = f"{OUT}/models/fiducial/outer"
OUTER_SCORES = [f"{OUT}/outer/{name}.json" for name in ("scores", "sky") if OUTER]
NULLS = f"{OUT}/scores/nulls.json"
BASELINES = {
    plan.LINEAR_REGRESSION: f"{OUT}/scores/linear_regression.json",
    plan.SMOOTHED_COUNTS: f"{OUT}/scores/smoothed_counts.json",
    plan.WIENER_FILTER: f"{OUT}/scores/wiener_filter.json",
}
if SETTINGS.archived and Path(FORMAT_1_NAME := f"{OUT}/scores/wiener.json").exists():
    BASELINES[plan.LINEAR_REGRESSION] = FORMAT_1_NAME
    del BASELINES[plan.WIENER_FILTER]
SAME_CUBES = {
    model: f"{SCORE}.json".format(model=model, test=test) for model, test in TESTS if test == "fiducial"
}
SAME_CUBES |= BASELINES
TABLES = {}  # the caption of each table, by analysis, as the rules declare them

CLUSTER = SETTINGS.cluster
ON_CLUSTER = workflow.remote_exec or workflow.resource_settings.nodes is not None
HAS_GPU = bool(CLUSTER.gpus and (ON_CLUSTER or shutil.which("nvidia-smi")))
WITH_CUDA = HAS_GPU if CLUSTER.environment == "auto" else CLUSTER.environment == "gpu"
CONDA = str(ROOT / "envs" / ("darkmap-gpu.yaml" if WITH_CUDA else "darkmap.yaml"))


wildcard_constraints:
    model=NAME_PATTERN,
    test=NAME_PATTERN,
    simulation=NAME_PATTERN,
    name=NAME_PATTERN,
    split="train|validation|test",
    level=NAME_PATTERN,
    scheme="ngp|cic",
    voxel=r"[\d.]+",
    job=r"\d+",


def code(script):
    """Return a function that gives the digest of a script and of the code that it can reach."""
    path = ROOT / "workflow/scripts" / f"{script}.py"
    digest = cache(lambda: cached(THIS_RUN.release + path.read_text(), lambda: code_digest(path)))
    return lambda wildcards: digest()


def of_model(read, wildcard="model"):
    """Return a function of the wildcards that reads from their model's settings."""
    return lambda wildcards: read(MODELS[wildcards[wildcard]])


def of_box(read):
    """Return a function of the wildcards that reads from their simulation's settings."""
    return lambda wildcards: read(SETTINGS.simulations[wildcards.simulation])


def receipt(name):
    return f"{SETTINGS.downloads}/{name}/receipt.json"


def box_files(wildcards):
    """Return a box's snapshot and group catalogue. The built-in boxes have the layout of TNG."""
    box = SETTINGS.simulations[wildcards.simulation]
    if isinstance(box, Universe):
        paths = [f"{BOX}/output/{kind}_099".format(**wildcards) for kind in ("snapdir", "groups")]
    else:
        paths = (box.snapshot, box.groups) if isinstance(box, BoxOnDisk) else box.paths(SETTINGS.downloads)
    return dict(zip(("snapshot", "groups"), map(str, paths)))


def box_inputs(wildcards):
    """Return what to wait for. A user's files count by their content alone, so their dates are ignored."""
    box, paths = SETTINGS.simulations[wildcards.simulation], list(box_files(wildcards).values())
    if isinstance(box, PublicBox):
        return receipt(box.download)
    return ancient(paths) if isinstance(box, BoxOnDisk) else paths


def box_content(wildcards):
    box, paths = SETTINGS.simulations[wildcards.simulation], box_files(wildcards).values()
    if isinstance(box, PublicBox):
        return altered(receipt(box.download), paths)
    return [content(output_files(Path(path))) for path in paths if isinstance(box, BoxOnDisk)]


def catalog_sources():
    """Return the settings that name the catalogue and the tables joined to it, and the files to wait for."""
    given = SETTINGS.tables
    settings = {key: SETTINGS.path_of(name) for key, name in given.items()}
    if set(given.values()) & set(CATALOG_FILES):
        titles = (
            CATALOG_TITLES.get(name, Path(name).name) for key, name in given.items() if key != "exclude"
        )
        settings["label"] = " with ".join(dict.fromkeys(titles))
    return settings, list(map(awaited, given.values()))


def awaited(table):
    return receipt(table) if table in CATALOG_FILES else ancient(table)


def table_content(name):
    if name in CATALOG_FILES:
        return altered(receipt(name), [SETTINGS.path_of(name)])
    return content(table_files(Path(name)))


def catalog_content(wildcards):
    return list(map(table_content, SETTINGS.tables.values()))


def catalog_cuts():
    return {"side": FIDUCIAL.cube.side, **FIDUCIAL.plain("h", "targets")}


def split_files(model, split, levels=(), box=None):
    """Return the galaxies, grid and subcubes from which a split's mocks are drawn, and the grids of some levels."""
    subcubes = f"{OUT}/subcubes/{model}/" + (f"more/{box}.h5" if box else f"{split}.h5")
    folder = BOX.format(simulation=box or getattr(MODELS[model].splits, split))
    cubes = [MODELS[model].cube, *(LEVELS_OF_MAP[level].cube for level in levels)]
    grids = [f"{folder}/grid_{cube.scheme}_{cube.side / cube.cells}.h5" for cube in cubes]
    return [f"{folder}/galaxies.h5", grids[0], subcubes, *grids[1:]]


def more_files(model, levels=()):
    """Return the `split_files` of a model's further training boxes."""
    boxes = MODELS[model].splits.more_training
    return [path for box in boxes for path in split_files(model, "train", levels, box)]


def down_to(level):
    """Return the fiducial model's levels, as far as this one."""
    return list(LEVELS_OF_MAP)[: list(LEVELS_OF_MAP).index(level) + 1]


def levels_of(model):
    return list(LEVELS_OF_MAP) if model == "fiducial" else []


def subcube_settings(wildcards):
    model, split = MODELS[wildcards.model], wildcards.get("split", "train")
    sharing = plan.sharing(model, split) if wildcards.get("split") else [split]
    return {
        "split": split,
        "sharing": sharing,
        "holdout": model.splits.holdout if len(sharing) > 1 else 0,
        "count": getattr(model.splits, f"{split}_cubes", None),
        "separation": model.splits.separation * (split == "test"),
        "flows": model.network.posterior,
        **model.cube.plain("side", "cells"),
        **model.plain("observers", "symmetries"),
        "seed": SETTINGS.seed,
    }


def survey_of(model):
    return f"{OUT}/survey.json" if MODELS[model].mocks == "survey" else []


def network_of(model):
    return f"{OUT}/models/{plan.network_of(LOCAL, model)}"


def map_of(model, name):
    """Return one of a model's map files. Models that differ only in their test cubes share them."""
    return f"{MAPS}/{name}".format(model=plan.map_of(LOCAL, model))


LEVEL_MAPS = [map_of("fiducial", f"density_{level}.fits") for level in LEVELS_OF_MAP]


OUTER_MAPS = [map_of("fiducial", f"{name}_outer.fits") for name in ("density", "flow", "sky") if OUTER]
SIGHT_LINES = map_of("fiducial", "sight_lines.h5") if OUTER else []


def realization_edge(job):
    return LOCAL.realizations * int(job) // LOCAL.realization_jobs


def caption_of(name):
    return ROOT / "workflow/report" / f"{name}.rst"


def reported(path, kind, caption):
    """Mark an output for the report, under its analysis."""
    analysis, name = Path(path).parts[2], Path(path).stem
    return report(
        path, caption=str(caption_of(caption)), category=analysis, subcategory=kind, labels={"name": name}
    )


def drawn(name, analysis=OUT, caption=None):
    """Return a figure's files."""
    stem = f"{analysis}/figures/{name}"
    return [reported(f"{stem}.png", "figures", f"{Path(analysis).name}/{caption or name}"), f"{stem}.pdf"]


def tabulated(name, analysis=OUT, caption=None):
    """Return a table's files."""
    stem, caption = f"{analysis}/tables/{name}", f"{Path(analysis).name}/{caption or name}"
    TABLES.setdefault(analysis, {})[f"{stem}.csv"] = caption_of(caption).read_text("utf-8")
    return {"csv": reported(f"{stem}.csv", "tables", caption), "latex": f"{stem}.tex"}
