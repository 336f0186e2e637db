"""The covariance of the errors of radial velocities. It is a sum of valid kernels, and so is positive definite."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from darkmap.settings import Settings

Errors = tuple[np.ndarray, np.ndarray, np.ndarray]  # of one observer: positions, stated variances and errors

FAR = 100.0  # Mpc/h
LEAST_OWN = 0.2  # the share of a stated variance that always remains on small scales
SAME_GALAXY = 0.05  # Mpc/h, within which two objects have one error
UNSHARED = 0.002  # of that, so that the matrix can be inverted
ROWS = 256  # that are computed at once


class Covariance(Settings):
    """Each coherent term has an amplitude in km/s at the observer, and one at `FAR`."""

    lengths: tuple[float, ...] = (8.0, 25.0, 75.0)
    """Of flows without curl, in Mpc/h."""
    flows: tuple[tuple[float, float], ...] = ((40.0, 60.0), (20.0, 40.0), (15.0, 20.0))
    bulk: tuple[float, float] = (15.0, 15.0)
    monopole: tuple[float, float] = (10.0, 30.0)
    near_length: float = 2.0
    near_share: float = 0.6
    """The rest of a galaxy's variance is shared with its neighbours to this extent, as within a group."""

    def _amplitudes(self, position: np.ndarray) -> np.ndarray:
        ends, share = (
            np.array([*self.flows, self.bulk, self.monopole]),
            np.linalg.norm(position, axis=1) / FAR,
        )
        return np.asarray(ends[:, :1] * (1 - share) + ends[:, 1:] * share)

    def variances(self, position: np.ndarray, stated: np.ndarray) -> np.ndarray:
        """Return the diagonal, which is the `stated` variance unless the coherent terms need more."""
        return np.maximum(stated, np.sum(self._amplitudes(position) ** 2, axis=0) + LEAST_OWN * stated)

    def matrix(self, position: np.ndarray, stated: np.ndarray) -> np.ndarray:
        """Return the covariance of galaxies at these positions."""
        radius, amplitudes = np.linalg.norm(position, axis=1), self._amplitudes(position)
        direction, total = position / radius[:, None], self.variances(position, stated)
        own = np.sqrt((1 - UNSHARED) * (total - np.sum(amplitudes**2, axis=0)))
        result = np.empty((len(position), len(position)))
        for first in range(0, len(position), ROWS):
            rows, columns = slice(first, first + ROWS), slice(first, None)
            apart, cosine = cdist(position[rows], position[columns]), direction[rows] @ direction[columns].T
            along = (radius[rows, None] - radius[columns] * cosine) * (
                radius[rows, None] * cosine - radius[columns]
            )
            kernels = []
            for length in self.lengths:
                decay = 1 / (1 + (apart / length) ** 2)
                kernels.append(decay * np.sqrt(decay) * (cosine - 3 / length**2 * decay * along))
            near = self.near_share * np.exp(-apart / self.near_length) + (1 - self.near_share) * np.exp(
                -apart / SAME_GALAXY
            )
            terms = zip((*amplitudes, own), (*kernels, cosine, 1.0, near))
            block = sum(np.outer(amplitude[rows], amplitude[columns]) * kernel for amplitude, kernel in terms)
            result[rows, columns] = block
        result = np.triu(result, 1)
        result += result.T
        np.fill_diagonal(result, total)
        return result

    @classmethod
    def fitted(cls, observers: Sequence[Errors]) -> Covariance:
        """Return the model under which the errors of mocks are likeliest."""
        start = cls()

        def model(values: np.ndarray) -> Covariance:
            *flows, bulk, monopole = (100 * values[2:]).reshape(-1, 2).tolist()
            return cls(
                flows=flows, bulk=bulk, monopole=monopole, near_length=10 * values[0], near_share=values[1]
            )

        def cost(values: np.ndarray) -> float:
            total, trial = 0.0, model(values)
            for position, stated, errors in observers:
                factor = cho_factor(trial.matrix(position, stated), check_finite=False)
                total += errors @ cho_solve(factor, errors) / 2 + np.log(factor[0].diagonal()).sum()
            return total / len(observers)

        first = np.array(
            [
                start.near_length / 10,
                start.near_share,
                *np.ravel([*start.flows, start.bulk, start.monopole]) / 100,
            ]
        )
        bounds = [(0.03, 1), (0.05, 0.95), *[(0, 3)] * (len(first) - 2)]
        return model(minimize(cost, first, bounds=bounds, options={"maxiter": 20, "ftol": 1e-5}).x.round(4))
