"""A catalogue's selection and distance errors, as a model that mocks can follow."""

from pathlib import Path
from typing import Self

import numpy as np

from darkmap.io.store import read_document
from darkmap.local.sightings import modulus
from darkmap.settings import Settings

MAGNITUDE_STEP = 0.05
MAGNITUDES = np.arange(-24.5, -13.99, MAGNITUDE_STEP)
ERROR_EDGES = (3.0, 6.0, 10.0, 15.0)  # Mpc/h; each range of distance has errors of its own
ERROR_QUANTILES = (np.arange(10) + 0.5) / 10
CF3_ERRORS = [
    [0.12, 0.12, 0.12, 0.12, 0.14, 0.16, 0.16, 0.2, 0.2, 0.2],
    [0.12, 0.17, 0.18, 0.2, 0.2, 0.2, 0.2, 0.2, 0.3, 0.45],
    [0.16, 0.2, 0.2, 0.28, 0.3, 0.3, 0.3, 0.4, 0.45, 0.54],
    [0.24, 0.28, 0.28, 0.3, 0.3, 0.3, 0.3, 0.4, 0.45, 0.54],
    [0.24, 0.28, 0.3, 0.3, 0.3, 0.3, 0.4, 0.4, 0.5, 0.54],
]


def logistic(apparent: np.ndarray, midpoint: float, width: float) -> np.ndarray:
    """Return S(m) = 1 / (1 + exp((m - midpoint) / width))."""
    return 0.5 - 0.5 * np.tanh((apparent - midpoint) / (2 * width))


class Survey(Settings):
    """The chance that a galaxy is in the catalogue, and the error that its distance then has."""

    h: float
    midpoint: float
    """The apparent magnitude at which half of all galaxies are in the catalogue."""
    width: float
    errors: list[list[float]]
    """`ERROR_QUANTILES` of the modulus error, in each range of distance."""
    luminosity_function: list[float]
    """Simulated galaxies for each (Mpc/h)^3, in bins centred on `MAGNITUDES`."""

    @classmethod
    def like_cf3(cls, luminosity_function: list[float]) -> Self:
        """Return the fit to Cosmicflows-3 with the magnitudes of Kourkchi & Tully (2017)."""
        return cls(
            h=0.75, midpoint=13.1, width=0.707, errors=CF3_ERRORS, luminosity_function=luminosity_function
        )

    def detection(self, magnitude: np.ndarray, distance: np.ndarray) -> np.ndarray:
        """Return the chance that a galaxy of this M_B, at this distance in Mpc/h, is in the catalogue."""
        return logistic(magnitude + modulus(distance, self.h), self.midpoint, self.width)

    def draw_errors(self, distance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the error of each galaxy's modulus."""
        quantile = rng.integers(len(ERROR_QUANTILES), size=len(distance))
        return np.array(self.errors)[np.digitize(distance, ERROR_EDGES), quantile]

    def completeness(self, distance: np.ndarray, limit: float) -> np.ndarray:
        """Return the share of the galaxies brighter than `limit` that the catalogue holds at each distance."""
        radii = np.geomspace(0.05, 500, 256)
        weights = np.array(self.luminosity_function) * share_brighter(limit)
        return np.interp(
            distance, radii, self.detection(MAGNITUDES, radii[:, None]) @ weights / weights.sum()
        )


def share_brighter(limit: float) -> np.ndarray:
    """Return the share of each bin of `MAGNITUDES` that is brighter than `limit`."""
    return np.clip((limit - MAGNITUDES) / MAGNITUDE_STEP + 0.5, 0, 1)


def read_survey(path: Path | None) -> tuple[Survey | None, str]:
    """Return a stored survey model, or None for exact mocks, and a description of the mocks that it gives."""
    if not path:
        return None, "complete mocks with exact distances"
    stored = read_document(path)
    return Survey(
        **stored["survey"]
    ), f"mocks with the selection and errors of {stored.provenance['catalog']}"
