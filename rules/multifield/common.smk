# Paths and look-ups of the multifield analysis.

import re

from darkmap.io.layouts import DESCRIPTION, suite_snapshots
from darkmap.io.settings import cmd_labels, cmd_maps
from darkmap.multifield.settings import BuiltInSuite, Layout, MapSuite, Projected, PublicSuite
from darkmap.simulate.settings import Hypercube

MULTIFIELD = SETTINGS.multifield
SUITES, ESTIMATORS = MULTIFIELD.suites, MULTIFIELD.models
SUITE_TESTS = [(name, suite) for name, model in ESTIMATORS.items() for suite in model.tested_on]

MULTI = f"{RUN}/multifield"
SUITE = f"{MULTI}/suites/{{suite}}"
SNAPSHOT_SHARE = f"{SUITE}/snapshots/{{job}}"
ESTIMATOR = f"{MULTI}/models/{{model}}"
ESTIMATES = f"{MULTI}/scores/{{model}}/on_{{suite}}.json"
SUMMARY_SCORES = f"{MULTI}/scores/{{model}}/baselines.json"
EXAMPLE_MAPS = f"{MULTI}/examples/{{suite}}.h5"
CMD = f"{SETTINGS.downloads}/CMD"


wildcard_constraints:
    suite=NAME_PATTERN,
    trial=r"\d+",


def of_suite(read):
    return lambda wildcards: read(SUITES[wildcards.suite])


def of_estimator(read):
    return lambda wildcards: read(ESTIMATORS[wildcards.model])


def suite_labels(name):
    """Return the parameters of a suite whose maps darkmap makes."""
    suite = SUITES[name]
    return (
        f"{SUITE}/CosmoAstroSeed.txt".format(suite=name)
        if isinstance(suite, BuiltInSuite)
        else ancient(str(suite.labels))
    )


def snapshot_folder(wildcards):
    """Return a job's snapshots. A user's folder is no input, since it may hold terabytes of other outputs."""
    suite = SUITES[wildcards.suite]
    return SNAPSHOT_SHARE.format(**wildcards) if isinstance(suite, BuiltInSuite) else str(suite.snapshots)


def snapshot_content(wildcards):
    suite = SUITES[wildcards.suite]
    if isinstance(suite, BuiltInSuite):
        return []
    return [content([suite.labels]), content(suite_snapshots(suite.snapshots, suite.set))]


def map_source(name):
    """Return the settings by which a job opens a suite's maps."""
    suite = SUITES[name]
    source = suite.plain(*Layout.model_fields, *("box", "periodic") * isinstance(suite, MapSuite))
    if isinstance(suite, MapSuite):
        folder, stem, title = suite.maps, suite.name, suite.name
    elif isinstance(suite, PublicSuite):
        folder, stem, title = (
            f"{CMD}/{suite.folder}",
            suite.download,
            f"CAMELS Multifield Dataset, {suite.download}",
        )
    else:
        folder, stem = f"{SUITE}/maps".format(suite=name), name
        title = suite.title if isinstance(suite, BuiltInSuite) else suite.snapshots.name
    labels = suite.labels_file if isinstance(suite, MapSuite) else f"{folder}/{cmd_labels(stem, suite.set)}"
    return source | {
        "folder": str(folder),
        "name": stem,
        "labels": str(labels),
        "label": suite.label or title,
        "parameters": suite.inferred,
    }


def given_maps(name, fields):
    """Return the labels and the maps of a suite that darkmap does not make."""
    source = map_source(name)
    maps = (cmd_maps(field, source["name"], source["set"]) for field in fields)
    return [source["labels"], *(f"{source['folder']}/{file}" for file in maps)]


def map_inputs(name, fields):
    """Return what must exist before those maps can be read."""
    if isinstance(SUITES[name], Projected):
        return [map_source(name)["folder"]]
    files = given_maps(name, fields)
    return (
        [f"{file}.receipt.json" for file in files]
        if isinstance(SUITES[name], PublicSuite)
        else ancient(files)
    )


def map_content(name, fields):
    if isinstance(SUITES[name], MapSuite):
        return [content([file]) for file in (*given_maps(name, fields), SUITES[name].maps / DESCRIPTION)]
    downloads = given_maps(name, fields) if isinstance(SUITES[name], PublicSuite) else []
    return [altered(f"{file}.receipt.json", [file]) for file in downloads]


def of_suites(look_up, role):
    """Return a function of a job that joins `look_up` of its model's fields over the suites with that role."""
    return of_estimator(
        lambda model: [item for suite in getattr(model, role) for item in look_up(suite, model.fields)]
    )


def trials_of(model, count):
    return [f"{MULTI}/trials/{model}/{trial}" for trial in range(count)]


def earlier_trials(wildcards):
    """Return the trials that one learns from. A random trial waits for none."""
    search, trial = ESTIMATORS[wildcards.model].search, int(wildcards.trial)
    known = max(trial - search.parallel + 1, search.random_trials)
    return trials_of(wildcards.model, known if trial >= search.random_trials else 0)


def estimators(*, searched):
    """Return a pattern of the models that have a search, or that have none."""
    names = (re.escape(name) for name, model in ESTIMATORS.items() if bool(model.search.trials) == searched)
    return f"{THIS_RUN.unless_kept(f'{MULTI}/models')}(?:{'|'.join(names) or '(?!)'})"


def estimates(tests):
    return [ESTIMATES.format(model=model, suite=suite) for model, suite in tests]
