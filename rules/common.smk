# Paths and look-ups that several stages share.

from darkmap.code_digest import code_digest
from darkmap.local import plan
from darkmap.settings import NAME_PATTERN
from darkmap.simulate.settings import Universe

RUN = f"results/{SETTINGS.name}"
OUT = f"{RUN}/local"
LOGS = f"{RUN}/logs"
TIMINGS = f"{RUN}/benchmarks"
CONDA = str(ROOT / "envs/darkmap.yaml")

LOCAL = SETTINGS.local
MODELS = LOCAL.models
FIDUCIAL = MODELS["fiducial"]
MOCK = SETTINGS.catalog == "mock"
MAPPED = plan.mapped_models(LOCAL)
TESTS = plan.tests(LOCAL)


wildcard_constraints:
    model=NAME_PATTERN,
    test=NAME_PATTERN,
    simulation=NAME_PATTERN,
    split="train|validation|test",
    scheme="ngp|cic",
    job=r"\d+",


def code(script):
    """Return the digest of a script and the modules that it uses."""
    return code_digest(ROOT / "workflow/scripts" / f"{script}.py")


def of_model(read, wildcard="model"):
    """Return a function of the wildcards that reads from their model's settings."""
    return lambda wildcards: read(MODELS[wildcards[wildcard]])


def simulation_files(name):
    """Return a box's snapshot and group catalogue. The built-in boxes have the layout of TNG."""
    box = SETTINGS.simulations[name]
    if isinstance(box, Universe):
        output = f"{RUN}/simulations/{name}/output"
        return {"snapshot": f"{output}/snapdir_099", "groups": f"{output}/groups_099"}
    return {"snapshot": str(box.snapshot), "groups": str(box.groups)}


def length_unit(wildcards):
    return getattr(SETTINGS.simulations[wildcards.simulation], "length_unit", None)


def galaxies_of(model, split):
    return f"{RUN}/simulations/{getattr(MODELS[model].splits, split)}/galaxies.h5"


def split_files(model, split):
    """Return the galaxies, grid and subcubes from which a split's mocks are drawn."""
    cube, box = MODELS[model].cube, getattr(MODELS[model].splits, split)
    return [
        galaxies_of(model, split),
        f"{RUN}/simulations/{box}/grid_{cube.scheme}_{cube.side / cube.cells}.h5",
        f"{OUT}/subcubes/{model}/{split}.h5",
    ]


def survey_of(model):
    return f"{OUT}/survey.json" if MODELS[model].mocks == "survey" else []


def network_of(wildcards):
    return f"{OUT}/models/{plan.network_of(LOCAL, wildcards.model)}"


def subcube_settings(wildcards):
    model, split = MODELS[wildcards.model], wildcards.split
    sharing = plan.sharing(model, split)
    return {
        "split": split,
        "sharing": sharing,
        "holdout": model.splits.holdout if len(sharing) > 1 else 0,
        "count": getattr(model.splits, f"{split}_cubes", None),
        **model.cube.plain("side", "cells"),
        **model.plain("observers", "symmetries"),
        "seed": SETTINGS.seed,
    }


def catalog_cuts():
    return {"side": FIDUCIAL.cube.side, **FIDUCIAL.plain("h", "targets")}


def realization_edge(job):
    return LOCAL.realizations * int(job) // LOCAL.realization_jobs


def drawn(name):
    """Return a figure's files."""
    return multiext(f"{OUT}/figures/{name}", ".png", ".pdf")
