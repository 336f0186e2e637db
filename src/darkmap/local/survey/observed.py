"""Galaxies as an observer measures them. Mocks and real catalogues both take this form."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from darkmap.fields.frames import off_plane
from darkmap.fields.gravity import HUBBLE
from darkmap.local.settings import Targets
from darkmap.local.survey.matching import directions
from darkmap.local.tuning import CatalogTuning

SOLAR_B, SOLAR_K = 5.44, 3.27  # absolute magnitudes, Vega
FAINTEST_K, COLOURS = 11.75, (1.0, 5.5)
LOG_PER_MAGNITUDE = np.log(10) / 5  # the relative error of a distance, for each magnitude of its modulus


def modulus(distance: np.ndarray, h: float) -> np.ndarray:
    """Return the distance modulus of a distance in Mpc/h."""
    return 5 * np.log10(distance / h) + 25


def credible_errors(stated: np.ndarray, least: float) -> np.ndarray:
    """Return errors of the modulus under which no single row decides the distance of a rich group.

    Among positive errors a 0 is a blank, and takes their median. The others are raised to `least`
    or, in a catalogue that is precise throughout, to half of that median.
    """
    if not np.any(stated > 0):
        return stated
    typical = np.median(stated[stated > 0])
    return np.where(stated == 0, typical, np.maximum(stated, min(least, typical / 2)))


def credible_colours(b_mag: np.ndarray, k_mag: np.ndarray) -> np.ndarray:
    """Return B - K, or NaN where K is too faint for 2MASS or no galaxy has such a colour."""
    colour = b_mag - k_mag
    return np.where((k_mag < FAINTEST_K) & (colour > COLOURS[0]) & (colour < COLOURS[1]), colour, np.nan)


@dataclass(frozen=True)
class ObservedGalaxies:
    """One row for each galaxy. NaN marks what was not measured.

    A galaxy with a redshift and no modulus has an infinite error, and the distance of the Hubble flow.
    """

    direction: np.ndarray
    """Supergalactic unit vectors."""
    distance: np.ndarray
    """Mpc/h."""
    error: np.ndarray
    """Of the distance modulus."""
    velocity: np.ndarray
    """Recession in km/s, Hubble flow included, in the observer's rest frame."""
    magnitude: np.ndarray
    """M_B at the measured distance."""
    stellar_mass: np.ndarray
    """Msun/h at the measured distance."""
    colour: np.ndarray = field(default_factory=lambda: np.array(np.nan))
    """B - K, as `credible_colours` leaves it."""
    row: np.ndarray = field(default_factory=lambda: np.array(-1))
    """In the catalogue or, for a mock, among the galaxies of the box."""

    def __post_init__(self) -> None:
        for name in ("colour", "row"):
            if not getattr(self, name).ndim:
                object.__setattr__(self, name, np.full(len(self), getattr(self, name)))

    @classmethod
    def from_catalog(cls, catalog: Any, h: float, tuning: CatalogTuning = CatalogTuning()) -> Self:
        """Convert a table from `read_catalog`, whose Mpc times `h` are Mpc/h."""
        dm, e_dm, v_gsr, b_mag = (np.asarray(catalog[name]) for name in ("dm", "e_dm", "v_gsr", "b_mag"))
        lacking = np.isnan(dm + e_dm)
        dm = np.where(lacking, modulus(np.maximum(v_gsr / HUBBLE, tuning.nearest), h), dm)
        e_dm = np.where(lacking, np.inf, credible_errors(e_dm, tuning.least_error))
        magnitude = b_mag - dm
        mass = h * tuning.mass_to_light * 10 ** (0.4 * (SOLAR_B - magnitude))
        colour = credible_colours(
            b_mag, np.asarray(catalog["k_mag"]) if "k_mag" in catalog.colnames else np.nan * b_mag
        )
        direction = directions(catalog)
        return cls(
            direction, h * 10 ** (dm / 5 - 5), e_dm, v_gsr, magnitude, mass, colour, np.arange(len(dm))
        )

    def __len__(self) -> int:
        return len(self.distance)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @property
    def position(self) -> np.ndarray:
        """Supergalactic coordinates in Mpc/h."""
        return self.direction * self.distance[:, None]

    @property
    def measured(self) -> np.ndarray:
        """Whether a galaxy has a distance of its own."""
        return np.isfinite(self.error)

    @property
    def peculiar_velocity(self) -> np.ndarray:
        """Radial, relative to the observer, at the measured distance."""
        return self.velocity - HUBBLE * self.distance

    def moved(self, distance: np.ndarray) -> Self:
        """Return the galaxies at other distances. Redshifts and apparent magnitudes stay as they are."""
        factor = distance / self.distance
        return replace(
            self,
            distance=distance,
            magnitude=self.magnitude - 5 * np.log10(factor),
            stellar_mass=self.stellar_mass * factor**2,
        )

    def brightened(self, magnitudes: float) -> Self:
        """Return the galaxies on another scale of B. K stays as it is."""
        return replace(
            self,
            magnitude=self.magnitude - magnitudes,
            stellar_mass=self.stellar_mass * 10 ** (0.4 * magnitudes),
            colour=self.colour - magnitudes,
        )

    def perturbed(self, rng: np.random.Generator) -> Self:
        """Draw each measured modulus from its error."""
        shift = np.where(self.measured, self.error, 0) * rng.standard_normal(len(self))
        return self.moved(self.distance * 10 ** (shift / 5))

    def withheld(self, rows: np.ndarray, tuning: CatalogTuning = CatalogTuning()) -> Self:
        """Forget the distances where `rows` is true, and all that follows from them."""
        by_redshift = np.maximum(self.velocity / HUBBLE, tuning.nearest)
        moved = self.moved(np.where(rows, by_redshift, self.distance))
        return replace(moved, error=np.where(rows, np.inf, self.error))

    def complete(self, *, redshifts: bool = False) -> np.ndarray:
        """Return which rows have a position, a velocity and, unless `redshifts` will do, a distance."""
        return np.isfinite(self.direction[:, 0] + self.velocity) & (self.measured | redshifts)

    def cuts(self, targets: Targets, side: float) -> dict[str, np.ndarray]:
        """Return which rows pass each cut, in order, under a description of those that fail it."""
        return {
            "without a position or a velocity": self.complete(redshifts=True),
            "with only a redshift": self.measured,
            f"outside the cube of {side:g} Mpc/h": (np.abs(self.position) < side / 2).all(axis=1),
            f"within {targets.latitude:g} degrees of the Galactic plane": off_plane(
                self.direction, targets.latitude
            ),
            "without a B magnitude": np.isfinite(self.magnitude),
            f"not brighter than M_B = {targets.magnitude:g}": self.magnitude < targets.magnitude,
        }

    def selected(self, targets: Targets, side: float) -> Self:
        """Return the rows that pass every cut."""
        return self[np.logical_and.reduce(list(self.cuts(targets, side).values()))]
