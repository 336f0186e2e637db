import re
from pathlib import Path
from typing import get_args

import pytest
import yaml
from pydantic import BaseModel

from darkmap.config import Config, load_config
from darkmap.errors import InputError
from darkmap.local import plan
from darkmap.local.validation.published import PERFORMANCE, SYSTEMATICS, counterpart
from darkmap.settings import merge

ROOT = Path(__file__).parents[1]
QUICKSTART = yaml.safe_load((ROOT / "config/config.yaml").read_text())


def changed(text):
    return load_config(merge(QUICKSTART, yaml.safe_load(text)))


def test_the_defaults_are_the_quickstart_but_for_the_size_of_its_local_map():
    defaults, quickstart = load_config({}), load_config(QUICKSTART)
    assert (
        defaults.model_copy(update={key: getattr(quickstart, key) for key in ("local", "simulations")})
        == quickstart
    )
    assert list(defaults.local.models) == list(quickstart.local.models)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("catalogue: x", "catalogue: unknown key"),
        ("catalog: nowhere.csv", "catalog: there is no file nowhere.csv"),
        ("redshifts: README.md", "a mock catalogue takes only kt2017"),
        ("local: {samples: 10}", "local.samples"),
        ("local: {models: {paper: {network: {posterior: true}}}}", "paper architecture needs"),
        ("name: ../up", "name: use only letters"),
        ("Seed: 2", "keys are in lower case"),
        ("columns: {latitude: b}", "latitude is none of pgc"),
        ("local: {cube: {cells: many}}", r"local.cube.cells: .* \(it is 'many'\)$"),
        ("local: {cube: {cells: 72}}", "cube.cells must be a multiple of 16"),
        ("local: {cube: {side: 90}}", "simulations.validation.box is smaller"),
        ("local: {sky: {nside: 100}}", "local.sky.nside: must be a power of two"),
        ("local: {splits: {test: eagle}}", "splits.test.*eagle is not listed"),
        ("local: {models: {paper: {network: {widht: 8}}}}", "local.models.paper.network.widht: unknown key"),
        ("local: {models: {paper: {recipe: best}}}", "local.models.paper.recipe"),
        ("local: {models: {noVpec: {like: nobody}}}", "models.noVpec.like"),
        ("local: {models: {fiducial: {training: {learning_rate: .nan}}}}", "fiducial.training.learning_rate"),
        ("simulations: {test: {particles: 2}}", "simulations.test.particles"),
        ("simulations: {test: {seed: 1}}", "simulations.test has the seed or snapshot of simulations.train"),
        ("simulations: {tng: {snapshot: x, groups: y}}", "simulations.tng.snapshot: x does not exist"),
        ("simulations: {tng: {download: ../x}}", "simulations.tng.download"),
        (
            "simulations: {test: {match: {reference: test, by: halo_mass}}}",
            "simulations.test.match.reference",
        ),
        ("multifield: {models: {T: {fields: [B]}}}", "suites.thermal.* has no field B"),
        (
            "multifield: {suites: {s: {download: SIMBA}}, models: {B: {suite: s, fields: [B]}}}",
            "s has no field B",
        ),
        ("multifield: {models: {T: {also_test: [nobody]}}}", "models.T uses nobody"),
        ("multifield: {models: {T: {suite: jets}}}", "whose test or validation is 0"),
        ("multifield: {models: {T: {training: {batch_size: 1}}}}", "at least 2"),
        ("multifield: {suites: {thermal: {simulations: 50}}}", "too few"),
        ("multifield: {suites: {jets: {pixels: 1}}}", "multifield.suites.jets.pixels"),
        ("lensing: {maps: {files: '{model}.fits'}}", "must have {model} and {sight}"),
        ("lensing: {classifiers: {paper: {scales: [3, 9]}}}", "paper.scales goes beyond depth"),
        ("lensing: {classifiers: {paper: {features: [pdf, l1]}}}", "takes one of the features"),
        ("lensing: {noise: [0, 0.0]}", "twice"),
        ("local: {figures: {sky: [nobody]}}", "figures.sky names nobody"),
        ("simulations: {tng: {snapshot: x}}", "simulations.tng.groups: Field required"),
    ],
)
def test_a_bad_setting_is_named(text, message):
    with pytest.raises(InputError, match=message):
        changed(text)


def test_a_comparison_model_follows_the_one_it_is_like():
    models = changed("local: {models: {fiducial: {training: {epochs: 3}}, paper: null}}").local.models
    assert models["noVpec"].training.epochs == 3
    assert "paper" not in models


def test_only_models_that_learn_differently_are_trained():
    local = load_config({}).local
    assert plan.trained_models(local) == ["fiducial", "noVpec", "paper"]
    assert plan.mapped_models(local) == ["fiducial", "noVpec", "diffH0", "paper"]
    assert plan.tests(local) == [
        ("fiducial",) * 2,
        ("noVpec", "fiducial"),
        ("paper",) * 2,
        ("paper", "fiducial"),
    ]


def test_a_network_is_not_reused_for_a_test_in_its_own_training_box():
    local = changed("local: {models: {inside: {like: fiducial, splits: {test: train}}}}").local
    assert plan.network_of(local, "inside") == "inside"


def test_the_papers_config_has_the_published_settings():
    local = load_config(yaml.safe_load((ROOT / "config/hong2021.yaml").read_text())).local
    large, small = local.models["fiducial"], local.models["TNG100"]
    assert (large.cube.side / large.cube.cells, small.cube.side / small.cube.cells) == (0.3125, 0.3125)
    assert (large.training.steps, large.training.batch_size, large.network.log_scale) == (400 * 157, 8, 5)
    assert (small.training.steps, small.training.batch_size, small.network.log_scale) == (200 * 1728, 6, 4.5)
    assert (large.network.width, large.symmetries, small.symmetries, large.h) == (128, 1, 24, 0.6777)
    assert plan.network_of(local, "EAGLE-TNG100") == "TNG100"
    assert set(plan.mapped_models(local)) == {"fiducial", *SYSTEMATICS}
    assert {counterpart(model) for model, _ in plan.tests(local)} == set(PERFORMANCE)


def test_a_chunk_and_its_folder_are_the_same_box(box):
    names = {"train": "snapdir_099", "test": "snapdir_099/snap_099.3.hdf5"}
    boxes = {split: {"snapshot": box / name, "groups": box / "groups_099"} for split, name in names.items()}
    with pytest.raises(InputError, match="held-out structure"):
        load_config({"simulations": {**boxes, "validation": {"seed": 1}}})


def keys(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {
            key for name, field in annotation.model_fields.items() for key in {name} | keys(field.annotation)
        }
    return {key for argument in get_args(annotation) for key in keys(argument)}


def test_every_key_is_documented():
    quoted = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "config/README.md").read_text()))
    assert keys(Config) - set(re.findall(r"\w+", quoted)) == set()
