"""What an observer in a large box would find in a redshift survey and a catalogue of distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.cubes import Symmetry, periodic_neighbours
from darkmap.fields.redshifts import comoving_distance, cosmological_redshift, shifted
from darkmap.io.provenance import Provenance
from darkmap.io.store import read_arrays, write_arrays
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import MAGNITUDES, REACH, OuterSurvey, cells_of, dimming, unmasked
from darkmap.local.survey.observed import modulus
from darkmap.local.survey.truth import Truth
from darkmap.local.survey.variations import traits, varied
from darkmap.seeds import stream

DEEPER = 0.75  # mag beyond the survey's limit, to which galaxies may have a distance
BANDS = (
    0,
    0.03,
    0.1,
    0.3,
    1,
)  # shares of the galaxies by brightness; each band is sought only as far as it is seen
BEYOND_BOX = 60.0  # km/s in each component: the flow from waves that are longer than a box
REDSHIFT_ERROR = 35.0  # km/s
OUTLIERS, OUTLIER_FACTOR = 0.02, 3.0  # the share of distances whose errors are so many times those stated
MOCK_H = 0.75


@dataclass(frozen=True)
class MockSample(RedshiftSample):
    """A sample with its truth. It includes fainter galaxies that have neither a magnitude nor a distance."""

    distance: np.ndarray
    """Of the galaxy, comoving."""
    host_velocity: np.ndarray
    """Radial, of its halo."""


class OuterMocks(Truth):
    """The observers of one split. They stand anywhere, and give their redshifts in the CMB frame."""

    def __init__(self, files: Sequence[Path], survey: OuterSurvey) -> None:
        super().__init__(files)
        self.survey, galaxies = survey, self.galaxies
        # Half as many again as the survey has, since scatter brightens some of the others.
        count = min(round(1.5 * survey.brighter[-1] * galaxies["box"] ** 3), len(galaxies["stellar_mass"]))
        self._rows = np.argsort(-galaxies["stellar_mass"], kind="stable")[:count]
        density = (np.arange(count) + 0.5) / galaxies["box"] ** 3
        beyond = np.log(np.maximum(density / survey.brighter[-1], 1)) / 0.45
        self._magnitude = (np.interp(density, survey.brighter, MAGNITUDES) + beyond).astype(np.float32)
        self._traits, radius, self._bands = (
            traits(galaxies, self.grid)[self._rows],
            np.arange(1.0, REACH + 12),
            [],
        )
        for first, stop in pairwise(round(share * count) for share in BANDS):
            reach = np.interp(survey.limit + DEEPER + 0.3 - self._magnitude[first], dimming(radius), radius)
            self._bands.append((first, galaxies["position"][self._rows[first:stop]], reach))

    def frame(self, index: int) -> np.ndarray:
        """Return the velocity of the CMB frame in the box, which itself moves."""
        return self.rng(index, "frame").normal(0, BEYOND_BOX, 3)

    def fixed(self, index: int) -> MockSample:
        """Return the sample of the held-out cube `index`, which is the same at every call."""
        return self.observe(index, self.symmetry(index), self.rng(index))

    def observe(self, index: int, symmetry: Symmetry, rng: np.random.Generator) -> MockSample:
        """Return an observer's sample."""
        survey, box, parts = self.survey, self.galaxies["box"], []
        for first, positions, reach in self._bands:
            near, offsets = periodic_neighbours(positions, self._origins[index], box, reach)
            distance = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
            kept = np.flatnonzero((distance < reach) & (distance > 0.5))
            parts.append((first + near[kept], offsets.take(kept, axis=0), distance[kept].astype(float)))
        rank, offsets, distance = map(np.concatenate, zip(*parts))
        k_mag = varied(
            self._magnitude[rank], self._traits.take(rank, axis=0), survey.variations, rng
        ) + dimming(distance)
        kept = np.flatnonzero(k_mag < survey.limit + DEEPER)
        rows, distance, k_mag = self._rows[rank[kept]], distance[kept], k_mag[kept]
        outward = offsets.take(kept, axis=0) / distance[:, None]
        own, host = (
            np.einsum("ij,ij->i", self.galaxies[name].take(rows, axis=0) - self.frame(index), outward)
            for name in ("velocity", "host_velocity")
        )
        own += rng.normal(0, survey.variations.velocity_bias) * (own - host) + rng.normal(
            0, REDSHIFT_ERROR, len(own)
        )
        direction, redshift = symmetry.of_vectors(outward), shifted(cosmological_redshift(distance), own)
        k_mag[(k_mag > survey.limit) | ~unmasked(direction)] = np.nan
        return MockSample(
            direction, redshift, k_mag, *self._measured(direction, redshift, distance, rng), distance, host
        )

    def _measured(
        self, direction: np.ndarray, redshift: np.ndarray, distance: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return moduli and errors. Each shell and pixel has about as many as the survey's, whatever its density."""
        survey, varied = self.survey, self.survey.variations
        cell, wanted = cells_of(direction, comoving_distance(redshift)), np.array(survey.distances)
        present = np.maximum(np.bincount(cell, minlength=wanted.shape[1]), 1)
        chances = np.cumsum(wanted, axis=0) / np.maximum(present, wanted.sum(axis=0))
        kind = np.sum(rng.random(len(cell)) > chances[:, cell], axis=0)
        error = np.append(survey.errors, np.nan)[kind]
        offset, trend = rng.normal(0, varied.indicators, (2, len(chances) + 1))
        noise = rng.standard_normal(len(cell)) * np.where(rng.random(len(cell)) < OUTLIERS, OUTLIER_FACTOR, 1)
        scale = rng.normal(0, varied.zero_point) + offset[kind] + trend[kind] * distance / REACH
        return modulus(distance * (1 + redshift), MOCK_H) + scale + error * noise, error


def choose_observers(
    *, grid: Path, output: Path, count: int, cells: int, split: str, seed: int, provenance: Provenance
) -> None:
    """Store observers at random corners of the flow's voxels, in the form of `choose_subcubes`."""
    box, rng = read_arrays(grid), stream(seed, f"outer {split} cubes")
    if box["box"] < 2 * REACH:
        raise InputError(
            f"{box.provenance['simulation']} is too small for the outer level, whose mocks need {2 * REACH:g} Mpc/h. "
            "Give local.outer a larger box."
        )
    values = {
        "corner": 2 * rng.integers(len(box["density"]) // 2, size=(count, 3)),
        "symmetry": rng.integers(48, size=count),
        "seed": rng.integers(2**62, size=count),
        "cells": cells,
    }
    write_arrays(output, values, provenance | {"simulation": box.provenance["simulation"]})
