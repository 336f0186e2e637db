"""The joint posterior of the parameters, calibrated on the validation simulations.

Each parameter's range is mapped onto [0, 1]. There its posterior is a beta distribution, which respects the edges of
the prior and can be as flat as that, and a Gaussian copula joins the parameters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special
from scipy.optimize import minimize

from darkmap.seeds import stream

PENALTIES = (*np.geomspace(1e-6, 10, 15), 1e9)  # of the correction; the last leaves only an offset
TAIL = 1e-6  # the least probability that counts
# The slopes of the log concentration with log(mean), log(1 - mean) and the network's log width, for equal errors.
USUAL_SLOPES = np.array([1.0, 1.0, 0.0])
SLOPE_SPREAD = 1.5  # of a Gaussian prior around those
CHANCE = 2  # variances that a squared correlation must exceed to count


@dataclass(frozen=True)
class Prior:
    """The range of each parameter, within which it is uniform or log-uniform."""

    least: np.ndarray
    most: np.ndarray
    logarithmic: np.ndarray

    @classmethod
    def fit(cls, labels: np.ndarray) -> Self:
        """Take a row for each simulation. The range reaches one mean spacing beyond them, as their design did."""
        ordered, even = np.sort(labels, axis=0), np.linspace(0, 1, len(labels))[:, None]
        logs = np.log(np.where(ordered[0] > 0, ordered, np.exp(even**2)))
        misfits = [
            np.abs((one - one[0]) / np.ptp(one, axis=0) - even).mean(axis=0) for one in (ordered, logs)
        ]
        logarithmic = (ordered[0] > 0) & (misfits[1] < misfits[0] / 2)
        least, most = np.where(logarithmic, logs, ordered)[[0, -1]]
        margin = (most - least) / (len(labels) - 1)
        return cls(least - margin, most + margin, logarithmic)

    def shares(self, parameters: np.ndarray, columns: Sequence[int] | slice = np.s_[:]) -> np.ndarray:
        """Return where parameters, which are those `columns` of all, lie in their ranges."""
        scaled = np.where(self.logarithmic[columns], np.log(np.maximum(parameters, 1e-300)), parameters)
        return (scaled - self.least[columns]) / (self.most - self.least)[columns]

    def parameters(self, shares: np.ndarray) -> np.ndarray:
        """Invert `shares`."""
        scaled = self.least + shares * (self.most - self.least)
        return np.exp(scaled, scaled, where=self.logarithmic)


@dataclass(frozen=True)
class Posteriors:
    """The posteriors of the shares. The beta distributions' shapes have a row for each map, or set of maps."""

    alpha: np.ndarray
    beta: np.ndarray
    correlation: np.ndarray

    def __getitem__(self, rows: slice) -> Posteriors:
        return Posteriors(self.alpha[rows], self.beta[rows], self.correlation)

    def of(self, columns: Sequence[int]) -> Posteriors:
        """Marginalise over the other parameters."""
        return Posteriors(
            self.alpha[:, columns], self.beta[:, columns], self.correlation[np.ix_(columns, columns)]
        )

    def moments(self, prior: Prior) -> tuple[np.ndarray, np.ndarray]:
        """Return the parameters' means and standard deviations."""
        total, span = self.alpha + self.beta, prior.most - prior.least
        mean = prior.least + span * self.alpha / total
        variance = span**2 * self.alpha * self.beta / (total**2 * (total + 1))
        for column in np.flatnonzero(prior.logarithmic):
            first, second = (
                np.exp(power * prior.least[column])
                * special.hyp1f1(self.alpha[:, column], total[:, column], power * span[column])
                for power in (1, 2)
            )
            mean[:, column], variance[:, column] = first, second - first**2
        return mean, np.sqrt(variance)

    def samples(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return shares with the shape (count, rows, parameters)."""
        normal = rng.standard_normal((count, *self.alpha.shape)) @ np.linalg.cholesky(self.correlation).T
        return special.betaincinv(self.alpha, self.beta, special.ndtr(normal))

    def draw(self, row: int, count: int = 2000) -> np.ndarray:
        """Return samples of one posterior, which are the same at every call."""
        return self[row : row + 1].samples(count, stream(0, "posterior"))[:, 0]

    def normal_scores(self, shares: np.ndarray) -> np.ndarray:
        """Return the standard normal numbers that have the same quantiles as the shares."""
        return special.ndtri(special.betainc(self.alpha, self.beta, shares.clip(0, 1)).clip(TAIL, 1 - TAIL))

    def log_density(self, shares: np.ndarray) -> np.ndarray:
        """Return the logarithm of the joint density at shares of the shape (..., rows, parameters)."""
        scores = self.normal_scores(shares)
        excess = np.linalg.inv(self.correlation) - np.eye(len(self.correlation))
        copula = -(np.sum(scores @ excess * scores, axis=-1) + np.linalg.slogdet(self.correlation)[1]) / 2
        density = copula + _log_beta(self.alpha, self.beta, shares).sum(axis=-1)
        return np.where(np.all((shares >= 0) & (shares <= 1), axis=-1), density, -np.inf)


@dataclass(frozen=True)
class Calibration:
    """What a model said of the validation simulations, with the shape (simulations, maps, parameters)."""

    estimates: np.ndarray
    widths: np.ndarray
    """The network's own, which tell only which maps are harder than others."""
    truth: np.ndarray
    """With a row for each simulation."""

    def __call__(self, estimates: np.ndarray, widths: np.ndarray) -> Posteriors:
        """Return a posterior for each set of maps of one universe, from arrays of shape (sets, maps, parameters).

        It is fitted to equally large sets of each validation simulation's maps, so their correlation is in it.
        """
        size, simulations = estimates.shape[1], len(self.truth)
        known, hints = sets_of(self.estimates, size).mean(axis=2), sets_of(self.widths, size).mean(axis=2)
        corrected = (
            _corrected(known, self.truth, estimates.mean(axis=1), at) for at in range(known.shape[2])
        )
        unseen, means = map(np.column_stack, zip(*corrected))
        truth, hints = self.truth.repeat(known.shape[1], axis=0), np.log(np.concatenate(hints))
        # No mean lies nearer to an edge than a small part of the error.
        margin = np.clip(np.sqrt(np.mean((unseen - truth) ** 2, axis=0)) / 3, TAIL, 0.25)
        unseen, means = (one.clip(margin, 1 - margin) for one in (unseen, means))
        asked = np.log(widths.mean(axis=1)).clip(hints.min(axis=0), hints.max(axis=0))
        own, found = np.hsplit(
            np.array(
                [
                    _concentrations(*columns, simulations)
                    for columns in zip(truth.T, np.r_[unseen, means].T, np.r_[hints, asked].T)
                ]
            ),
            [len(truth)],
        )
        alone = np.eye(truth.shape[1])
        scores = Posteriors(unseen * own.T, (1 - unseen) * own.T, alone).normal_scores(truth)
        # The fit flatters its own simulations. Cross-validation set this allowance, which matters only with few.
        widened = 1 + (6 + known.shape[2]) * size**0.25 / simulations
        found = np.maximum((found.T + 1) / widened - 1, np.minimum(found.T, 2))
        return Posteriors(means * found, (1 - means) * found, _correlation(scores, simulations))


def sets_of(values: np.ndarray, size: int) -> np.ndarray:
    """Return sets of so many of each simulation's maps, as (simulations, sets, size, ...). Each map is in as many."""
    simulations, maps = values.shape[:2]
    orders = stream(0, "sets of maps").permuted(np.tile(np.arange(maps), (simulations, 1)), axis=1)
    windows = (np.arange(maps)[:, None] + np.arange(size)) % maps
    return values[np.arange(simulations)[:, None, None], orders[:, windows]]


def _corrected(
    known: np.ndarray, truth: np.ndarray, asked: np.ndarray, column: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return one parameter's `known` estimates after a correction that did not see their simulation, and the `asked`.

    One map's estimate is drawn away from the edges of the prior, and several maps need less of that.
    """
    (simulations, sets, _), residuals = known.shape, truth[:, None, column] - known[..., column]
    least, reach = np.mean(residuals**2), np.sqrt(np.mean(residuals**2)) + TAIL

    def terms(estimates: np.ndarray) -> np.ndarray:
        edges = np.exp(-np.abs(estimates[..., [column]] - (0, 1)) / (3 * reach)) * min(3 * reach, 1)
        return np.concatenate([np.ones_like(edges[..., :1]), estimates - 0.5, edges], axis=-1)

    design, unseen, found = terms(known), known[..., column], asked[:, column]
    grams, products = design.mT @ design / sets, design.mT @ residuals[..., None] / sets
    for penalty in PENALTIES if simulations >= 3 * design.shape[-1] else ():  # fewer would only add noise
        gram = grams.sum(axis=0) + np.diag([1e-9, *[penalty] * (design.shape[-1] - 1)])
        corrections = (design @ np.linalg.solve(gram - grams, products.sum(axis=0) - products))[..., 0]
        # A correction must gain more than one fitted number would by chance.
        if (error := np.mean((residuals - corrections) ** 2) * (1 + 2 / simulations)) < least:
            least, unseen = error, known[..., column] + corrections
            found = asked[:, column] + terms(asked) @ np.linalg.solve(gram, products.sum(axis=0))[:, 0]
    return unseen.ravel(), found


def _concentrations(truth: np.ndarray, means: np.ndarray, hints: np.ndarray, simulations: int) -> np.ndarray:
    """Return alpha + beta of every mean, from the likelihood of the first ones, whose truth is known."""
    known, terms = np.s_[: len(truth)], np.c_[np.log(means), np.log1p(-means), hints]
    terms -= terms[known].mean(axis=0)
    # A smaller concentration would be infinite at an edge, which no posterior under a flat prior is.
    floor = 1 / np.minimum(means, 1 - means)

    def concentrations(coefficients: np.ndarray, rows: slice) -> np.ndarray:
        return floor[rows] + np.exp(np.minimum(coefficients[0] + terms[rows] @ coefficients[1:], 20))

    def loss(coefficients: np.ndarray) -> float:
        total = concentrations(coefficients, known)
        likelihood = _log_beta(means[known] * total, (1 - means[known]) * total, truth).mean()
        return float(
            np.sum((coefficients[1:] - USUAL_SLOPES) ** 2) / (2 * SLOPE_SPREAD**2 * simulations) - likelihood
        )

    start = np.log(np.mean(means[known] * (1 - means[known])) / (np.var(truth - means[known]) + 1e-8))
    return concentrations(minimize(loss, np.r_[start, USUAL_SLOPES]).x, np.s_[:])


def _correlation(scores: np.ndarray, simulations: int) -> np.ndarray:
    """Return the correlation matrix, without what chance alone would give."""
    standard = (scores / np.sqrt(np.mean(scores**2, axis=0) + TAIL)).reshape(simulations, -1, scores.shape[1])
    each = standard.mT @ standard / standard.shape[1]
    measured, alone = each.mean(axis=0), np.eye(scores.shape[1])
    variance = each.var(axis=0) / max(simulations - 1, 1) * (1 - measured**2) ** 2
    shrunk = np.where(alone, 1, measured * np.clip(1 - CHANCE * variance / (measured**2 + TAIL), 0, 1))
    lacking = max(1 / simulations - np.linalg.eigvalsh(shrunk)[0], 0)
    return (shrunk + lacking * alone) / (1 + lacking)


def _log_beta(alpha: np.ndarray, beta: np.ndarray, shares: np.ndarray) -> np.ndarray:
    inside = shares.clip(TAIL, 1 - TAIL)
    return (alpha - 1) * np.log(inside) + (beta - 1) * np.log1p(-inside) - special.betaln(alpha, beta)
