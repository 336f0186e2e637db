import pytest

from darkmap.local.features.survey_model import model_survey
from darkmap.local.settings import Local, Method
from darkmap.local.survey.selection_function import Survey, read_survey
from darkmap.simulate.cosmology import write_linear_power


@pytest.fixture(scope="session")
def method():
    def make(**model):
        local = Local(cube={"cells": 32}, models={"fiducial": {"network": {"depth": 2}, **model}})
        return Method(**local.models["fiducial"].method())

    return make


@pytest.fixture(scope="session")
def survey(split_files, tmp_path_factory, provenance):
    path = tmp_path_factory.mktemp("survey") / "survey.json"
    model_survey(galaxies=split_files[0], output=path, provenance=provenance)
    return read_survey(path)[0]


@pytest.fixture(scope="session")
def parent_survey(survey):
    return Survey.like_cf3(survey.luminosity_function, redshifts=True)


@pytest.fixture(scope="session")
def linear_power(tmp_path_factory, provenance):
    write_linear_power(output=(path := tmp_path_factory.mktemp("power") / "power.h5"), provenance=provenance)
    return path
