import json
import shutil

import numpy as np
import pytest

from darkmap.errors import InputError
from darkmap.io.catalog import read_catalog
from darkmap.local.features.channels import Channels, Encoding
from darkmap.local.network.card import read_card, write_card
from darkmap.local.network.model import TrainedModel
from darkmap.local.network.noise import draw_noise
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.tuning import Sampling, Tuning
from darkmap.settings import merge


def changed(value):
    if isinstance(value, list):
        return [*value[:-1], 0.6 * value[-1]]
    return value // 6 if isinstance(value, int) else 0.7 * value + 0.3


@pytest.fixture(scope="module")
def card(stored):
    return read_card(stored / "local/fiducial")[0]


@pytest.fixture(scope="module")
def catalog(stored):
    table = read_catalog(stored / "catalog.ecsv")
    table["e_dm"][::7], table["dm"][::5] = 0.01, np.nan
    return table


def network_input(card, catalog, change):
    """Every channel, and the noise of one sample."""
    parent = {"parent": {"deeper": [0.0] * 768, "measured": [], "fastest": 4000}}
    more = {"channels": {"galaxies": [*card.channels["galaxies"], "stellar_mass"]}, "survey": parent}
    encoding = Encoding(**merge(card.plain(*Encoding.model_fields), more, {"tuning": change}))
    encoded = Channels(encoding)(ObservedGalaxies.from_catalog(catalog, card.h, encoding.tuning.catalog))
    noise = draw_noise(encoded.grouped, 32, 40, encoding.tuning.noise, np.random.default_rng(1))
    return np.concatenate([array.ravel() for array in (encoded.arrays | noise).values()])


@pytest.mark.parametrize("part", Tuning.model_fields)
def test_every_tuned_number_is_read_from_the_card(card, catalog, part):
    usual = network_input(card, catalog, {})
    for name, value in card.tuning.plain()[part].items():
        if name.endswith(
            "_scales"
        ):  # these name channels, and the card's list of channels would then be wrong
            with pytest.raises(KeyError):
                network_input(card, catalog, {part: {name: changed(value)}})
        else:
            other = {"coherent_scale": 2.0}.get(name, changed(value))
            assert not np.array_equal(network_input(card, catalog, {part: {name: other}}), usual), name


def test_the_samples_follow_the_card(stored, catalog):
    model = TrainedModel(stored / "local/fiducial")
    predictor = model.predictor()
    found = next(predictor([ObservedGalaxies.from_catalog(catalog, 0.75)]))

    def first_sample(**change):
        predictor.sampling = Sampling(**{"inflation": 0.1, "reference_samples": 12} | change)
        return next(predictor.samples(found, map(np.random.default_rng, range(12))))[0]

    assert predictor.sampling == model.card.sampling
    usual = first_sample()
    for name, value in predictor.sampling:
        assert not np.array_equal(
            first_sample(**{name: changed(value) + (name == "inflation_scale")}), usual
        ), name


def test_no_default_fills_a_gap_in_a_card(stored, tmp_path):
    folder = shutil.copytree(stored / "local/fiducial", tmp_path / "model")
    card, provenance = read_card(folder)
    write_card(folder, card, provenance)
    assert read_card(folder)[0] == card
    written = json.loads((folder / "card.json").read_text())
    del written["tuning"]["flow"]["observer_speed"]
    (folder / "card.json").write_text(json.dumps(written))
    with pytest.raises(InputError, match=r"not a whole model.*tuning"):
        read_card(folder)
