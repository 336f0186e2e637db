import numpy as np
import pytest
from scipy import stats
from tarp import get_tarp_coverage

from darkmap.learn.regression import stacking_weights
from darkmap.multifield.posterior import Calibration, Posteriors, Prior
from darkmap.multifield.scores import joint_scores, tarp_credibility

SHARED, OWN, CORRELATION = 0.01, 0.02, -0.8  # small, since the edges of the prior weaken the correlation


def simulated(rng, count):
    """Return estimates whose errors are correlated between two parameters and among maps. A third is unknown."""
    truth, mixing = rng.random((count, 3)), np.linalg.cholesky([[1, CORRELATION], [CORRELATION, 1]]).T
    errors = (
        SHARED * rng.standard_normal((count, 1, 2)) + OWN * rng.standard_normal((count, 15, 2))
    ) @ mixing
    estimates = np.dstack([truth[:, None, :2] + errors, rng.normal(0.5, 0.01, (count, 15))])
    return estimates.clip(0, 1), np.ones_like(estimates), truth


@pytest.mark.parametrize("size", [1, 4, 15])
def test_maps_of_one_universe_combine_as_their_correlation_allows(rng, size):
    calibration, (estimates, widths, truth) = Calibration(*simulated(rng, 400)), simulated(rng, 1500)
    posteriors = calibration(estimates[:, :size], widths[:, :size])
    mean, width = posteriors.moments(Prior(np.zeros(3), np.ones(3), np.zeros(3, bool)))
    inside = np.abs(mean[:, 0] - 0.5) < 0.3
    assert np.median(width[inside, 0]) == pytest.approx(np.sqrt(SHARED**2 + OWN**2 / size), rel=0.1)
    assert np.median(width[:, 2]) == pytest.approx(12**-0.5, rel=0.07)
    assert posteriors.correlation[0, 1] == pytest.approx(CORRELATION, abs=0.06)
    found = joint_scores(15 * np.arange(1500), truth, posteriors)
    assert found["coverage_68"] == pytest.approx(68.3, abs=5) and found["coverage_95"] == pytest.approx(
        95, abs=3
    )
    np.testing.assert_allclose(found["tarp"], np.linspace(0, 100, 21), atol=5)


def test_the_joint_coverage_notices_a_lost_degeneracy(rng):
    shapes, tight = np.full((2000, 2), 30.0), np.array([[1, 0.95], [0.95, 1]])
    truth = Posteriors(shapes, shapes, np.eye(2)).samples(1, rng)[0]
    assert joint_scores(np.arange(2000), truth, Posteriors(shapes, shapes, tight))["coverage_68"] < 40


def test_tarp_equals_its_authors_code(rng):
    samples, truth, references = (
        rng.normal(0, 0.7, (50, 300, 2)),
        rng.normal(size=(300, 2)),
        rng.random((300, 2)),
    )
    coverage, levels = get_tarp_coverage(samples, truth, references=references, num_alpha_bins=7)
    ours = tarp_credibility(samples, truth, references)
    np.testing.assert_allclose(coverage[:-1], np.mean(ours[:, None] < levels[:-1], axis=0), atol=1e-9)


def test_the_moments_and_the_density_are_those_of_the_samples(rng):
    prior = Prior(np.array([0.1, np.log(0.25)]), np.array([0.5, np.log(4)]), np.array([False, True]))
    posterior = Posteriors(np.array([[2.0, 3000]]), np.array([[5.0, 900]]), np.array([[1, 0.6], [0.6, 1]]))
    shares = posterior.draw(0, 40_000)
    mean, width = posterior.moments(prior)
    np.testing.assert_allclose(mean[0], prior.parameters(shares).mean(axis=0), rtol=0.005)
    np.testing.assert_allclose(width[0], prior.parameters(shares).std(axis=0), rtol=0.02)
    independent = stats.beta(posterior.alpha, posterior.beta).logpdf(shares).sum(axis=1)
    gain = posterior.log_density(shares[:, None])[:, 0] - independent
    assert gain.mean() == pytest.approx(-np.log(1 - 0.6**2) / 2, abs=0.01)  # the mutual information


def test_the_prior_finds_which_parameters_are_log_uniform(rng):
    unit = stats.qmc.LatinHypercube(4, rng=rng).random(200)
    prior = Prior.fit(
        np.c_[0.6 + 0.4 * unit[:, 0], 0.25 * 16 ** unit[:, 1], 0.5 * 4 ** unit[:, 2], unit[:, 3] - 1]
    )
    assert list(prior.logarithmic) == [False, True, True, False]
    ends = prior.parameters(np.array([[0.0], [1]]))
    np.testing.assert_allclose(ends, [[0.6, 0.25, 0.5, -1], [1, 4, 2, 0]], rtol=0.02, atol=0.01)


def test_independent_estimates_are_stacked_by_their_inverse_variances(rng):
    targets = rng.random((20_000, 1))
    estimates = targets + rng.standard_normal((3, 20_000, 1)) * np.reshape([0.1, 0.2, 30], (3, 1, 1))
    np.testing.assert_allclose(stacking_weights(estimates, targets)[:, 0], [0.8, 0.2, 0], atol=0.01)


@pytest.mark.parametrize("count", [2, 5, 10])
def test_few_validation_simulations_leave_the_estimates_as_good_as_they_were(rng, count):
    estimates, widths, truth = simulated(rng, 300)
    for _ in range(5):
        found = Calibration(*simulated(rng, count))(estimates[:, :1], widths[:, :1])
        assert np.std((found.alpha / (found.alpha + found.beta) - truth)[:, 0]) < 1.2 * np.hypot(SHARED, OWN)
