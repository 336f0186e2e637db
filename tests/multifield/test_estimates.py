import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from getdist import loadMCSamples

from darkmap.cli import main
from darkmap.fields.summary_statistics import coherences, log_spectra, ring_means, shape_statistics
from darkmap.io.store import read_document, write_document
from darkmap.learn.learner import Learner
from darkmap.learn.regression import KernelRidge
from darkmap.multifield.baselines import score_baselines
from darkmap.multifield.evaluation import score_model
from darkmap.multifield.networks import build_network, moment_loss
from darkmap.multifield.recipes import RECIPES
from darkmap.multifield.scores import parameter_scores
from darkmap.multifield.search import choose_trial, propose
from darkmap.multifield.settings import Method, Multifield, Network, Search
from darkmap.multifield.training import train_model

METHOD = Method(
    fields=["T"], network={"width": 8}, training={"epochs": 2, "steps_per_epoch": 150, "batch_size": 32}
)
# The deviation of 256 normal numbers is known to 1 / sqrt(512) of itself; this is the rms over the prior.
LEAST_ERROR = np.sqrt(np.mean(np.linspace(0.1, 0.5) ** 2) / 512)


@pytest.fixture(scope="module")
def source(write_suite):
    return write_suite(400)  # so that chance moves a coverage by about 2 points


@pytest.fixture(scope="module")
def model(source, tmp_path_factory, provenance):
    folder = tmp_path_factory.mktemp("models") / "T"
    train_model(sources=[source], method=METHOD, seed=1, output=folder, provenance=provenance)
    return folder


@pytest.fixture
def scores(model, tmp_path, provenance):
    def score(source, own=True):
        score_model(
            model=model, source=source, own=own, output=tmp_path / "scores.json", provenance=provenance
        )
        return read_document(tmp_path / "scores.json")

    return score


def infer(model, *args):
    result = CliRunner().invoke(main, ["infer", "--model", *map(str, (model, *args))], catch_exceptions=False)
    return result.output if result.exit_code else pd.read_csv(io.StringIO(result.stdout))


def test_the_network_nears_the_analytic_limit_with_honest_widths(scores, source):
    found = scores(source)["scores"]
    known, unknown = found["parameters"].values()
    assert 0.8 < known["rms"] / LEAST_ERROR < 1.4
    assert known["coverage_68"] == pytest.approx(68, abs=7)
    assert unknown["rms_width"] == pytest.approx(0.4 / 12**0.5, rel=0.3)
    assert found["flagged_percent"] < 6


@pytest.mark.slow
def test_so_does_the_network_on_statistics_of_two_suites(source, write_suite, tmp_path, provenance):
    method = Method(**METHOD.plain() | {"fields": ["T", "Mstar"], "network": {"architecture": "statistics"}})
    train_model(
        sources=[write_suite(40, seed=5), source],
        method=method,
        seed=1,
        output=tmp_path / "m",
        provenance=provenance,
    )
    score_model(
        model=tmp_path / "m", source=source, own=True, output=tmp_path / "s.json", provenance=provenance
    )
    known = read_document(tmp_path / "s.json")["scores"]["parameters"]["Omega_m"]
    assert 0.8 < known["rms"] / LEAST_ERROR < 1.6
    assert known["coverage_68"] == pytest.approx(68, abs=7)


@pytest.mark.parametrize("periodic", [True, False])
def test_statistics_ignore_symmetries_and_wrap_only_periodic_maps(rng, periodic):
    logs = rng.standard_normal((20, 20), np.float32)
    found = [
        shape_statistics(view[None], periodic=periodic) for view in (logs, logs.T[::-1], np.roll(logs, 7, 0))
    ]
    np.testing.assert_allclose(found[1], found[0], atol=1e-4)
    assert np.allclose(found[2], found[0], atol=1e-4) == periodic
    assert np.isfinite(shape_statistics(0 * logs[None], periodic=periodic)).all()


def test_maps_with_the_same_mean_and_variance_but_other_shapes_are_flagged(scores, write_suite):
    assert scores(write_suite(20, seed=1, smoothing=(0.7, 0.7)), own=False)["scores"]["flagged_percent"] > 90


def test_the_command_repeats_the_scores_for_any_symmetry_and_way_of_naming_maps(
    model, source, scores, tmp_path
):
    each = scores(source)["each"]
    maps = np.load(source.folder / "Maps_T_toy_LH_z=0.00.npy")[each["rows"][:5]]
    np.save(tmp_path / "T.npy", maps)
    np.save(tmp_path / "turned.npy", maps[:, ::-1].transpose(0, 2, 1).astype(">f8"))
    for given in (tmp_path, tmp_path / "turned.npy", f"t={tmp_path / 'turned.npy'}"):
        table = infer(model, given)
        np.testing.assert_allclose(table[["Omega_m", "sigma_8"]], each["mean"][:5], rtol=1e-3)
        np.testing.assert_allclose(table[["Omega_m_error", "sigma_8_error"]], each["width"][:5], rtol=1e-3)
        assert list(table["flagged"]) == each["flagged"][:5]


def test_the_command_refuses_other_maps(model, source, tmp_path):
    np.save(path := tmp_path / "T.npy", np.ones((16, 16)))
    assert "trained on 16 over 25 Mpc/h" in infer(model, path, "--box", 50)
    assert "also an input" in infer(model, path, "-o", path)
    assert "needs the field T" in infer(model, source.folder / "Maps_Mstar_toy_LH_z=0.00.npy")
    write_document(tmp_path / "maps.json", {"box": 25, "scale_factor": 0.5}, {})
    assert "not of z = 0" in infer(model, tmp_path)
    (tmp_path / "maps.json").unlink()
    np.save(path, np.ones((32, 32)))
    assert "has 32 pixels a side" in infer(model, path)


@pytest.mark.parametrize(("width", "published"), [(6, 8_466_876), (12, 33_839_052)])
def test_the_papers_network_has_its_published_size(width, published):
    network = build_network(Network(architecture="paper", width=width), 256, 1, 6, periodic=True)
    unused = 2 * 2 * width  # the authors define a first batch normalisation, and skip it
    assert sum(np.prod(weight.shape) for weight in network.trainable_weights) == published - unused


@pytest.mark.slow
def test_the_full_size_network_takes_steps_on_eleven_fields(rng):
    method = Method(fields=["T"], **RECIPES["paper"])
    network = Network(architecture="paper", width=12)
    learner = Learner(
        lambda: build_network(network, 256, 11, 6, periodic=True), moment_loss, method.training, 0
    )
    batch = rng.standard_normal((4, 256, 256, 11), np.float32), rng.random((4, 6), np.float32)
    first, second = (learner.step(batch, 1e-6) for _ in range(2))
    assert second < first


@pytest.mark.parametrize("periodic", [True, False])
def test_only_periodic_maps_are_wrapped(rng, periodic):
    network, maps = build_network(Network(), 16, 1, 2, periodic=periodic), rng.standard_normal((1, 16, 16, 1))
    assert np.allclose(network([maps]), network([np.roll(maps, 4, 1)]), atol=1e-6) == periodic


def test_the_loss_is_least_at_the_mean_and_the_deviation(rng):
    truth = rng.normal(0.5, 0.1, (20_000, 1))
    trials = [(0.5, 0.1), (0.48, 0.1), (0.52, 0.1), (0.5, 0.08), (0.5, 0.12)]
    assert (
        np.argmin([moment_loss(truth, np.tile(np.reshape(pair, (2, 1)), (20_000, 1, 1))) for pair in trials])
        == 0
    )


def test_errors_count_simulations_and_not_maps(rng):
    truth, error = np.ones((6000, 1)), rng.normal(0, 0.1, (400, 1)).repeat(15, axis=0)
    found = parameter_scores(np.arange(6000), ["x"], truth, truth + error, 0.1 * truth)["x"]
    assert found["bias_error"] == pytest.approx(0.1 / 20, rel=0.15)
    assert found["coverage_68"] == pytest.approx(68.3, abs=3 * found["coverage_68_error"])


def test_white_noise_has_its_variance_as_its_spectrum(rng):
    spectra = log_spectra(rng.normal(0, (2, 3), (2000, 16, 16, 2)), ring_means(16)).reshape(2000, 2, -1)
    np.testing.assert_allclose((10**spectra).mean(axis=0) / [[4], [9]], 1, atol=0.08)


def test_the_regression_finds_a_curve_in_the_small_difference_of_two_summaries(rng):
    common, signal = rng.normal(size=900), rng.uniform(-1, 1, 900)
    features, truth = np.split(np.c_[common, common + 0.01 * signal], 3), np.split(np.c_[signal**2], 3)
    regression = KernelRidge.fit(*zip(features[:2], truth), rng)
    assert np.std(regression(features[2]) - truth[2]) < 0.01


@pytest.mark.slow
def test_the_spectrum_baseline_nears_the_analytic_limit(source, tmp_path, provenance):
    score_baselines(
        sources=[source],
        tests={"toy": source},
        fields=["T"],
        relative=True,
        seed=1,
        output=tmp_path / "b.json",
        provenance=provenance,
    )
    errors = {
        name: found["Omega_m"]["rms"] for name, found in read_document(tmp_path / "b.json")["scores"].items()
    }
    assert 0.8 < errors["both_spectra"] / LEAST_ERROR < 1.3 and errors["power_spectrum"] < errors["mean"]


def test_the_search_is_repeatable_learns_and_survives_divergence(tmp_path, provenance):
    search, folders, rates = Search(trials=30, random_trials=10), [], []
    for trial in range(30):
        method = propose(METHOD, search, 1, trial, folders)
        assert method == propose(METHOD, search, 1, trial, folders) and 6 <= method.network.width <= 12
        rates.append(abs(np.log10(method.training.learning_rate / 1e-4)))
        folders.append(tmp_path / str(trial))
        card = {"settings": method.plain(), "validation_loss": rates[-1] if trial else None}
        write_document(folders[-1] / "card.json", card, provenance)
    assert np.median(rates[20:]) < 0.4  # random trials have 0.67
    choose_trial(trials=folders, output=tmp_path / "best")
    assert read_document(tmp_path / "best/card.json")["validation_loss"] == min(rates[1:])
    assert len(pd.read_csv(tmp_path / "best/trials.csv")) == 30


def test_the_coherence_of_two_noises_is_their_correlation(rng):
    first, other = rng.standard_normal((2, 50, 32, 32))
    found = coherences(np.stack([first, 6 * first + 8 * other, -first], axis=-1), ring_means(32))
    np.testing.assert_allclose(
        found.reshape(50, 3, -1)[..., -3:].mean(axis=(0, 2)), [0.6, -1, -0.6], atol=0.02
    )


def test_getdist_reads_the_posterior_of_combined_maps(model, source, scores, tmp_path):
    each, combined = (found := scores(source))["each"], found["scores"]["combined"]["parameters"]["Omega_m"]
    np.save(
        path := tmp_path / "T.npy", np.load(source.folder / "Maps_T_toy_LH_z=0.00.npy")[each["rows"][:15]]
    )
    (row,) = infer(model, path, "--combine", "--posterior", tmp_path / "chains").itertuples()
    truth, chain = each["truth"][0][0], loadMCSamples(str(tmp_path / "chains/combined"), no_cache=True)
    assert chain.getParamNames().list() == ["Omega_m", "sigma_8"] and row.maps == 15
    np.testing.assert_allclose(chain.getMeans(), [row.Omega_m, row.sigma_8], rtol=0.01)
    assert chain.std("Omega_m") == pytest.approx(row.Omega_m_error, rel=0.03)
    assert chain.ranges.getUpper("sigma_8") == pytest.approx(1, abs=0.01)
    # These maps are independent, so fifteen of them have fifteen times the pixels.
    assert 0.75 < combined["rms"] / (LEAST_ERROR / np.sqrt(15)) < 1.5
    assert combined["rms_width"] == pytest.approx(combined["rms"], rel=0.3)
    assert abs(row.Omega_m - truth) < 4 * row.Omega_m_error
    assert (tmp_path / "chains/combined.png").exists()
    (tmp_path / "map0.txt").write_text("notes")
    assert "would overwrite" in infer(model, path, "--posterior", tmp_path)
    assert "would overwrite" in infer(
        model, path, "--posterior", tmp_path / "new", "-o", tmp_path / "new/map1.txt"
    )


def test_only_distinct_maps_of_one_universe_are_combined(model, source, tmp_path):
    maps, path = np.load(source.folder / "Maps_T_toy_LH_z=0.00.npy"), tmp_path / "T.npy"
    for stack, message in (
        (maps[:16], "a box has 15"),
        (maps[:225:15], "differ in Omega_m"),
        ([maps[0], maps[1], maps[0].T], "Maps 0 and 2"),
    ):
        np.save(path, stack)
        assert message in infer(model, path, "--combine")


def test_the_settings_in_an_archive_of_the_statistics_recipe_still_load():
    models = {
        "old": {"recipe": "statistics", "fields": ["Mtot"], "network": {"width": 8}},
        "same": {"like": "old"},
    }
    network = Multifield(models=models).models["same"].network
    assert (network.architecture, network.width) == ("statistics", 8)
