"""The outer survey model: the luminosity function, mask and limit in K, and where the distances are."""

from pathlib import Path
from typing import Self

import healpy
import numpy as np
from scipy.interpolate import PchipInterpolator

from darkmap.errors import InputError
from darkmap.fields.frames import to_galactic
from darkmap.fields.redshifts import comoving_distance, cosmological_redshift
from darkmap.io.store import read_document
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.settings import SurveyRange, Variations
from darkmap.local.survey import footprint
from darkmap.seeds import log_uniform
from darkmap.settings import Settings

REACH = 160.0  # Mpc/h, of the galaxies that are used
MEAN_WITHIN = 155.0  # Mpc/h, within which the galaxies are taken to have their mean density
FAINTEST = -21.25  # M_K - 5 log h; fainter galaxies are seen only within 40 Mpc/h, and the boxes lack them
STEP = 0.05
MAGNITUDES = np.arange(-27.5, FAINTEST + STEP / 2, STEP)
BRIGHTENING = 2.9  # mag for each unit of redshift, by the K correction and evolution (Lavaux & Hudson 2011)
LATITUDE, BULGE_LATITUDE, BULGE_LONGITUDE = 5.0, 8.0, 30.0  # degrees, of the zone of avoidance of 2MRS
SHELLS = np.array([0, 10, 20, 30, 40, 50, 60, 80, 100, 120, 140, REACH])  # by redshift, in Mpc/h
# Errors of the modulus that part the kinds of distance indicator. The last is the Fundamental Plane.
KIND_EDGES = (0.21, 0.35, 0.47)
KINDS, NSIDE = len(KIND_EDGES) + 1, 2
# What `OuterSurvey.fitted` finds for Cosmicflows-3 with 2MRS. The distances are by kind, in each of `SHELLS`.
USUAL_BRIGHTER = {
    -26.25: 6.38e-08,
    -25.75: 6.38e-07,
    -25.25: 7.72e-06,
    -24.75: 6.21e-05,
    -24.25: 0.000326,
    -23.75: 0.00114,
    -23.25: 0.00275,
    -22.75: 0.00519,
    -22.25: 0.00811,
    -21.25: 0.0142,
}
USUAL_DISTANCES = [
    [307, 46, 26, 26, 46, 31, 62, 60, 37, 19, 15],
    [139, 590, 468, 211, 183, 95, 117, 42, 17, 5, 2],
    [32, 176, 192, 369, 734, 599, 994, 750, 518, 196, 94],
    [25, 185, 204, 205, 461, 442, 963, 1678, 1942, 1840, 2252],
]
USUAL_LIMIT, USUAL_ERRORS = 11.75, [0.177, 0.294, 0.403, 0.503]
FEWEST_GALAXIES, FEWEST_DISTANCES = 5000, 200
PATCHINESS = 0.4  # of ln(the number of distances), between twelfths of the sky
MOST_EMPTY = 0.02  # of the sky
MOST_RATIO = {"galaxies": 1.5, "distances": 3.0}  # between a catalogue's counts and its model's


def unmasked(direction: np.ndarray) -> np.ndarray:
    """Return whether supergalactic unit vectors lie outside the zone of avoidance."""
    x, y, z = np.moveaxis(to_galactic(direction), -1, 0)
    bulge = x > np.cos(np.radians(BULGE_LONGITUDE)) * np.hypot(x, y)
    return np.abs(z) > np.sin(np.radians(np.where(bulge, BULGE_LATITUDE, LATITUDE)))


OPEN_SKY = 1 - np.sin(np.radians([LATITUDE, BULGE_LATITUDE])) @ (180 - BULGE_LONGITUDE, BULGE_LONGITUDE) / 180


def dimming(distance: np.ndarray) -> np.ndarray:
    """Return K less (M_K - 5 log h), at a comoving distance in Mpc/h."""
    redshift = cosmological_redshift(distance)
    return 5 * np.log10(distance * (1 + redshift)) + 25 - BRIGHTENING * redshift


def cells_of(direction: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Return the index of each galaxy's shell and pixel."""
    shell = np.digitize(distance, SHELLS[1:-1])
    return np.asarray(shell * 12 * NSIDE**2 + healpy.vec2pix(NSIDE, *direction.T))


def luminosity_function(k_mag: np.ndarray, distance: np.ndarray, limit: float) -> np.ndarray:
    """Return the number density brighter than each of `MAGNITUDES`, by the method of Lynden-Bell (1971).

    Its shape does not depend on the density field. The galaxies are those outside the mask.
    """
    lost = dimming(distance)
    own = np.ceil((k_mag - lost - MAGNITUDES[0]) / STEP).astype(int).clip(0)
    last = np.floor((limit - lost - MAGNITUDES[0]) / STEP).astype(int).clip(0, len(MAGNITUDES) - 1)
    seen = own <= last
    found, ending = (np.bincount(bins[seen], minlength=len(MAGNITUDES)) for bins in (own, last))
    # Among the galaxies that could have been seen in a bin and are no fainter, the share that is brighter.
    comparable = np.cumsum(found) - np.cumsum(ending) + ending
    brighter = np.maximum(1 - found / np.maximum(comparable, 1), 0.2)
    shape = np.append(np.cumprod(brighter[:0:-1])[::-1], 1) * (np.cumsum(found) > 0)
    near = seen & (distance < MEAN_WITHIN)
    return np.asarray(shape * np.sum(1 / shape[last[near]]) / (4 / 3 * np.pi * MEAN_WITHIN**3 * OPEN_SKY))


class OuterSurvey(Settings):
    """What the mocks follow."""

    limit: float
    """In K."""
    brighter: list[float]
    """Galaxies in each (Mpc/h)^3 that are brighter than each of `MAGNITUDES`."""
    distances: list[list[float]]
    """For each kind of indicator, their number in each of `cells_of`."""
    errors: list[float]
    """Of the moduli of each kind."""
    variations: Variations = Variations()
    range: SurveyRange | None = None

    @classmethod
    def fitted(cls, sample: RedshiftSample, name: str) -> Self:
        """Return the model of a sample."""
        distance = comoving_distance(sample.redshift).clip(1)
        listed = np.isfinite(sample.k_mag) & unmasked(sample.direction) & (distance < REACH)
        measured = np.isfinite(sample.modulus) & (distance < REACH)
        _require_enough(sample, listed, measured, name)
        # The counts rise steeply up to the limit.
        counts, edges = np.histogram(sample.k_mag[listed], np.arange(4.95, 20, 0.1))
        limit = round(min(edges[counts.argmax() + 1], sample.k_mag[listed].max()), 2)
        kind, cell = (
            np.digitize(sample.error[measured], KIND_EDGES),
            cells_of(sample.direction[measured], distance[measured]),
        )
        numbers = [
            np.bincount(cell[kind == one], minlength=12 * NSIDE**2 * (len(SHELLS) - 1))
            for one in range(KINDS)
        ]
        errors = np.bincount(kind, sample.error[measured], KINDS) / np.maximum(np.sum(numbers, axis=1), 1)
        return cls(
            limit=limit,
            brighter=luminosity_function(sample.k_mag[listed], distance[listed], limit).tolist(),
            distances=np.array(numbers, float).tolist(),
            errors=errors.round(3).tolist(),
        )

    @classmethod
    def like_2mrs(cls) -> Self:
        """Return the fit to Cosmicflows-3 with 2MRS, with the distances spread evenly over the sky."""
        logs = PchipInterpolator(list(USUAL_BRIGHTER), np.log(list(USUAL_BRIGHTER.values())))(
            MAGNITUDES.clip(min(USUAL_BRIGHTER))
        )
        distances = np.repeat(USUAL_DISTANCES, 12 * NSIDE**2, axis=1) / (12 * NSIDE**2)
        return cls(
            limit=USUAL_LIMIT,
            brighter=np.exp(logs).tolist(),
            distances=distances.tolist(),
            errors=USUAL_ERRORS,
        )

    def changed(self, distances: np.ndarray | float = 1, errors: np.ndarray | float = 1) -> Self:
        """Return a survey whose `distances` and `errors` are multiplied by these."""
        factors = {"distances": distances, "errors": errors}
        return self.model_copy(
            update={key: np.multiply(getattr(self, key), by).tolist() for key, by in factors.items()}
        )

    def drawn(self, rng: np.random.Generator) -> Self:
        """Return a random survey within the range. New distances come kind by kind, and in patches of the sky."""
        if not self.range:
            return self
        patches = np.tile(np.repeat(rng.lognormal(0, PATCHINESS, 12), NSIDE**2), len(SHELLS) - 1)
        factors = log_uniform(self.range.distances, rng, KINDS)[:, None] * patches
        return self.changed(factors, log_uniform(self.range.errors, rng, KINDS))

    def require_like(self, sample: RedshiftSample, name: str, model: str) -> None:
        """Refuse a sample whose numbers are unlike those of the mocks."""
        found = self.fitted(sample, name)
        for what, most in MOST_RATIO.items():
            if not 1 / most < (ratio := found.counts()[what] / self.counts()[what]) < most:
                raise InputError(
                    f"{name} has {ratio:.2g} times as many {what} as the mocks that trained {model}. "
                    "Check that the tables are whole, or retrain for them: darkmap run --config name=NAME "
                    "catalog=FILE redshifts=FILE."
                )

    def counts(self) -> dict[str, float]:
        """Return the expected numbers within `REACH`."""
        radius = np.arange(0.5, REACH)
        listed = np.interp(self.limit - dimming(radius), MAGNITUDES, self.brighter) @ radius**2
        return {"galaxies": float(4 * np.pi * OPEN_SKY * listed), "distances": float(np.sum(self.distances))}


def _require_enough(sample: RedshiftSample, listed: np.ndarray, measured: np.ndarray, name: str) -> None:
    if listed.sum() < FEWEST_GALAXIES or measured.sum() < FEWEST_DISTANCES:
        raise InputError(
            f"{name} has {listed.sum():,} galaxies with a K magnitude and {measured.sum():,} distances "
            f"within {REACH:g} Mpc/h. The outer level needs {FEWEST_GALAXIES:,} and {FEWEST_DISTANCES}. "
            "Give whole tables, such as 2mrs and cf3."
        )
    if (
        share := len(footprint.empty_sky(sample.direction[listed], BULGE_LATITUDE))
        / (12 * footprint.NSIDE**2)
    ) > MOST_EMPTY:
        raise InputError(
            f"The redshift survey of {name} has no galaxy in {share:.0%} of the sky outside the mask, which would be "
            "mapped as a void. If an export stopped at a row limit, repeat it without one."
        )


def read_outer_survey(path: Path) -> tuple[OuterSurvey, str]:
    """Return a stored survey model, and a description of its mocks."""
    stored = read_document(path)
    return OuterSurvey(
        **stored["survey"]
    ), f"mocks with the selection and errors of {stored.provenance['catalog']}"
