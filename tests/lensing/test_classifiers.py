import io

import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from click.testing import CliRunner
from scipy.special import expit, softmax
from scipy.stats import norm

from darkmap.cli import main
from darkmap.io.store import read_arrays, read_document
from darkmap.learn.backend import keras
from darkmap.lensing import training
from darkmap.lensing.discrimination import confusion, efficiency
from darkmap.lensing.linear import Linear, select_linear
from darkmap.lensing.network import build_network, list_layers
from darkmap.lensing.scores import classification_scores, lead
from darkmap.lensing.settings import Lensing, Survey
from darkmap.lensing.splits import held_out

BRIEF = {
    "recipe": "paper",
    "standardised": True,
    "training": {"epochs": 2, "steps_per_epoch": 3, "batch_size": 8},
}


@pytest.fixture
def trained(reduced, tmp_path, provenance):
    def trained(repeats=1, noise=0, survey=None, **settings):
        method = Lensing(classifiers={"one": {"scales": (1, 5)} | settings}).classifiers["one"].method()
        part, model, scores = (tmp_path / name for name in ("part", "model", "scores.json"))
        training.train_repeats(
            reduced=reduced(noise, survey=survey, scattering="scattering" in method["features"]),
            method=training.Method(**method),
            test=0.25,
            seed=1,
            repeats=(0, repeats),
            output=part,
            provenance=provenance,
        )
        training.gather_repeats(parts=[part], model=model, scores=scores, provenance=provenance)
        return model, read_document(scores)["scores"]

    return trained


def classify(model, *args):
    return CliRunner().invoke(
        main, ["classify", "--model", *map(str, (model, *args))], catch_exceptions=False
    )


@pytest.mark.parametrize(("planes", "scales", "count"), [(4, 5, 60_012), (1, 5, 17_532), (4, 1, 19_052)])
def test_the_network_equals_the_literal_one(rng, planes, scales, count):
    layers, kernel = keras.layers, (min(planes, 2), 3, 10)
    literal = keras.Sequential([keras.Input((planes, scales, 100)), layers.Reshape((planes, scales, 100, 1))])
    for pool in (1, 5, 2):
        literal.add(
            layers.Conv3D(8, kernel, padding="same", activation="relu", bias_initializer="random_normal")
        )
        literal.add(layers.MaxPool3D((1, 1, pool)))
    for layer in (layers.Flatten(), layers.Dense(32, "relu"), layers.Dense(16, "relu"), layers.Dense(4)):
        literal.add(layer)
    network, cubes = build_network((planes, scales, 100), 4), rng.random((3, planes, scales, 100), np.float32)
    network.set_weights(literal.get_weights())
    assert sum(row["parameters"] for row in list_layers(network)) == count
    np.testing.assert_allclose(network(cubes), literal(cubes), atol=1e-5)


def test_splits_keep_groups_whole_and_test_each_in_turn(rng):
    groups = rng.permutation(np.arange(80) // 10)
    held = np.array([held_out(groups, 0.25, 3, repeat) for repeat in range(8)])
    assert np.all(held[:4].sum(axis=0) == 1) and not np.array_equal(held[:4], held[4:])
    assert all(not set(groups[rows]) & set(groups[~rows]) for rows in held)


@pytest.mark.parametrize("idle", [0, 900])
def test_linear_probabilities_are_calibrated_and_near_the_best(rng, idle):
    labels = np.arange(6000) % 2
    features = rng.standard_normal((6000, 3 + idle))
    features[:, 0] += 2 * labels - 1
    features[:, 1] = 7
    stated = softmax(Linear.fit(features[:600], labels[:600], np.arange(600) // 50)(features[600:]), axis=1)
    scores = classification_scores([(np.arange(2700) % 9, stated.reshape(-1, 2, 2))])
    assert scores["calibration_gap"] < 0.05
    if not idle:
        assert scores["accuracy"] == pytest.approx(norm.cdf(1), abs=0.015)
        assert np.abs(stated[:, 1] - expit(2 * features[600:, 0])).mean() < 0.03


def test_selection_drops_the_scales_and_features_that_tell_nothing(rng):
    labels = np.arange(200) % 2
    features = [rng.standard_normal((200, 2, scales, size)) for scales, size in ((5, 8), (5, 40), (1, 1))]
    features[0][:, 0, 1, 0] += 2 * labels
    features[2][:, 0, 0, 0] += 2 * labels
    assert select_linear(features, labels, np.arange(200) // 10)[1:] == (2, [0, 2])


def test_errors_come_from_groups_and_not_from_repeats():
    right, wrong = np.eye(2), np.eye(2)[::-1]
    test = np.arange(4), np.array([right, right, right, wrong])
    once, often = (classification_scores([test] * repeats) for repeats in (1, 50))
    assert (once["accuracy"], once["accuracy_error"], often["accuracy_error"]) == pytest.approx(
        (0.75, 0.25, 0.25)
    )
    worse = classification_scores([(np.arange(4), np.array([right, right, wrong, wrong]))])
    assert (lead(once, worse)["gain"], lead(once, worse)["mistakes_ratio"]) == (0.25, 0.5)


def test_the_false_discovery_test_tells_only_distinct_models_apart(rng):
    counts = rng.normal(np.array([[100, 100], [100, 100], [100, 400]]), 10, (200, 3, 2))
    assert efficiency(counts)[0, 2] == pytest.approx([0, 1], abs=0.02)
    np.testing.assert_allclose(confusion(counts), [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]], atol=0.02)


@pytest.mark.slow
def test_noise_and_shuffled_labels_leave_only_chance(trained):
    assert trained(4)[1]["accuracy"] > 0.95
    assert trained(4, noise=100)[1]["accuracy"] < 0.8
    assert trained(20, shuffled=True)[1]["accuracy"] == pytest.approx(0.5, abs=0.2)


def test_a_rerun_keeps_the_finished_repeats(trained, monkeypatch):
    fit, calls = Linear.fit, []

    def failing_once(*args):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return fit(*args)

    expected = trained(4, select=False)[1]
    monkeypatch.setattr(Linear, "fit", failing_once)
    with pytest.raises(KeyboardInterrupt):
        trained(4, select=False)
    assert (trained(4, select=False)[1], len(calls)) == (expected, 5)


@pytest.mark.parametrize(
    "settings", [{}, {"planes": 2, "features": ["l1", "peaks", "spectrum", "mean"]}, BRIEF]
)
def test_classify_repeats_the_probabilities_of_the_test(trained, maps, settings):
    model, _ = trained(**settings)
    result = read_arrays(model.parent / "part/0/result.h5")
    redshifts = (2, 1, 0.5)[: settings.get("planes")]
    files = read_document(model.parent / "maps.json")["files"][result["groups"][0]]
    paths = [path for line in files for path in line[::-1][: len(redshifts)]]
    table = pd.read_csv(io.StringIO(classify(model, *paths, *(f"--redshift={z}" for z in redshifts)).stdout))
    np.testing.assert_allclose(
        table[["p_strong", "p_weak"]], result["probabilities"][0], rtol=1e-3, atol=1e-6
    )
    assert not table["flagged"].any()


def test_maps_of_different_lines_of_sight_are_flagged(trained, maps):
    for path in maps.rglob("*_z2.fits"):  # far sources see the near lenses too
        with fits.open(path, "update") as file:
            file[0].data = 0.1 * file[0].data + 1.5 * fits.getdata(path.with_name("kappa_z1.fits"))
    model, _ = trained()
    near, middle, far = sorted((maps / "weak/los0").iterdir())
    stated = [f"--redshift={z}" for z in (0.5, 1, 2)]
    assert "flagged:" not in classify(model, near, middle, far, *stated).stderr
    assert "flagged:" in classify(model, near, maps / "weak/los1" / middle.name, far, *stated).stderr


def test_classify_refuses_or_flags_other_maps(trained, maps):
    model, _ = trained(noise=10, planes=2)
    near, middle, far = sorted((maps / "weak/los0").iterdir())
    fits.writeto(coarse := maps / "coarse.fits", fits.getdata(far), fits.Header({"ANGLE": 3}))
    stated = ["--redshift=1", "--redshift=2"]
    for args, message in [
        ((middle, far), "does not state a positive source redshift"),
        ((middle, coarse, *stated), "pixels of 3.75 arcmin"),
        ((middle, far, "--pixel=1", *stated), "but 1 was stated"),
        ((near, far, "--redshift=0.5", "--redshift=2"), "needs maps at z = 1, 2"),
        ((middle, far, middle, *stated), "has none at z = 2"),
        ((far, far, "--redshift=2"), "has none at z = 1"),
        ((middle, far, *stated, "-o", far), "would be overwritten"),
    ]:
        result = classify(model, *args)
        assert result.exit_code == 1 and message in result.output, result.output
    assert "1 of 1 lines of sight are flagged" in classify(model, middle, far, *stated).stderr
    assert "flagged:" not in classify(model, middle, far, *stated, "--add-noise").stderr
    (model / "arrays.h5").write_bytes(b"other")
    assert "is not the file that its card describes" in classify(model, middle, far, *stated).output


def test_a_surveys_model_on_scattering_coefficients_classifies_its_bins(trained, maps, tmp_path):
    (path := tmp_path / "nz.txt").write_text("z a b\n0.5 1 0\n1 1 0\n1.5 0 0\n2 0 1")
    survey = Survey(n_of_z=path, galaxies=30, ellipticity=0.26)
    model, scores = trained(noise=1, survey=survey, features=["scattering"])
    assert scores["accuracy"] == 1
    near, middle, far = (fits.getdata(maps / f"weak/los0/kappa_z{z}.fits") for z in (0.5, 1, 2))
    bins = [tmp_path / "bin1.npy", tmp_path / "bin2.npy"]
    np.save(bins[0], (near + middle) / 2)
    np.save(bins[1], far)
    right, swapped = (
        pd.read_csv(io.StringIO(classify(model, *files, "--pixel", 2, "--add-noise").stdout)).iloc[0]
        for files in (bins, bins[::-1])
    )
    assert right["class"] == "weak" and not right["flagged"] and swapped["flagged"]
