"""What a simulated observer would measure, and the dark matter that is really there."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.cubes import (
    Symmetry,
    gather,
    periodic_neighbours,
)
from darkmap.fields.gravity import HUBBLE
from darkmap.io.store import read_arrays
from darkmap.local.survey.observed import ObservedGalaxies, credible_colours, modulus
from darkmap.local.survey.selection_function import Survey
from darkmap.local.survey.truth import Truth
from darkmap.local.survey.variations import traits, varied

# Distance errors bring galaxies into the cube from outside it. A factor of 2 is 1.5 mag.
SCATTER_REACH = 2.0
NEAREST = 1e-3  # Mpc/h
DWARFS, DWARF_REACH = -14.0, 12.0  # M_B and Mpc/h; further ones have no measured distances
WITHOUT_K = 0.1  # the share of mocks that lack K, so that a model can read a catalogue without it


class Mocks(Truth):
    """The observers of one split. With no `survey`, they see every galaxy at its true distance."""

    def __init__(self, files: Sequence[Path], survey: Survey | None, *, drop_flagged: bool) -> None:
        """`files` are the box's galaxies, its grid, the split's subcubes, and the grids of any finer levels."""
        super().__init__(files[:3])
        self._finer = list(map(read_arrays, files[3:]))
        self.survey, self.drop_flagged = survey, drop_flagged
        reach, dwarf = self.side / 2 * (SCATTER_REACH if survey else 1), self.galaxies["magnitude"] > DWARFS
        self._populations = [
            (np.flatnonzero(rows), self.galaxies["position"][rows], limit)
            for rows, limit in ((~dwarf, reach), (dwarf, min(reach, DWARF_REACH)))
        ]
        brightest = self.galaxies["position"][np.argsort(self.galaxies["magnitude"])[:100]]
        density = self.grid["density"]
        if np.median(density[tuple((brightest / self.grid["voxel"]).astype(int).T % len(density))]) < 1:
            raise InputError(
                f"The brightest galaxies of {self.simulation} lie in underdense places of its snapshot, so "
                "they belong to another box. Check the settings snapshot and groups."
            )

        self._traits = traits(self.galaxies, self.grid)

    def refined(self, cells: int) -> Mocks:
        """Return the same observers and catalogues, with the truth of the next finer level."""
        level = copy(self)
        level.parent, (level.grid, *level._finer) = self, self._finer
        level._cut_cubes(cells)
        return level

    def fixed(self, index: int) -> ObservedGalaxies:
        """Return the catalogue of the held-out cube `index`, which is the same at every call."""
        return self.observe(index, self.symmetry(index), self.rng(index))

    def observe(self, index: int, symmetry: Symmetry, rng: np.random.Generator) -> ObservedGalaxies:
        """Return an observer's catalogue, before the mask and cuts."""
        exact = self.listed(index, symmetry, rng)
        return self.survey.measure(exact, rng) if self.survey else exact

    def listed(self, index: int, symmetry: Symmetry, rng: np.random.Generator) -> ObservedGalaxies:
        """Return the galaxies that pass the survey's selection, at their true distances.

        The observer stands at the nearest voxel corner and moves with its galaxy, which it does not list.
        """
        galaxies, own, survey = self.galaxies, self.subcubes["row"][index], self.survey
        box, reach, parts = galaxies["box"], self._populations[0][2], []
        for members, positions, limit in self._populations:
            near, offsets = periodic_neighbours(positions, self._origins[index], box, limit)
            parts.append((members[near], offsets))
        rows, offsets = map(np.concatenate, zip(*parts))
        distance = np.maximum(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), NEAREST)
        listed = (rows != own) & (galaxies["genuine"][rows] | (not self.drop_flagged))
        if survey and survey.parent:
            listed &= (
                distance < reach
            )  # the parent ends at a redshift, so no galaxy scatters in from the corners
        kept = np.flatnonzero(listed)
        rows, distance = rows[kept], distance[kept]
        direction = symmetry.of_vectors(offsets.take(kept, axis=0)) / distance[:, None]
        magnitude, variations = galaxies["magnitude"][rows], survey.variations if survey else None
        if survey:
            magnitude = (
                varied(magnitude, self._traits.take(rows, axis=0), variations, rng) + survey.zero_point
            )
            kept = np.flatnonzero(
                rng.random(len(rows), np.float32)
                < survey.selection_probability(magnitude, distance, direction)
            )
            rows, distance, direction, magnitude = (
                rows[kept],
                distance[kept],
                direction[kept],
                magnitude[kept],
            )
        distance, direction, velocity = (
            distance.astype(float),
            direction.astype(float),
            galaxies["velocity"][rows],
        )
        if variations and "velocity" in self.grid.values:
            orbiting = ~galaxies["central"][rows]
            flow = gather(self.grid["velocity"], box, galaxies["position"][rows[orbiting]] - box / 2, True)
            velocity[orbiting] += rng.normal(0, variations.velocity_bias) * (velocity[orbiting] - flow)
        motion = symmetry.of_vectors(velocity - galaxies["velocity"][own])
        return ObservedGalaxies(
            direction,
            distance,
            np.zeros(len(rows)),
            HUBBLE * distance + np.einsum("ij,ij->i", motion, direction),
            magnitude,
            galaxies["stellar_mass"][rows],
            self._colours(rows, magnitude, distance, rng),
            rows,
        )

    def _colours(
        self, rows: np.ndarray, magnitude: np.ndarray, distance: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        survey = self.survey
        if not survey or not survey.k_share or (survey.variations and rng.random() < WITHOUT_K):
            return np.full(len(rows), np.nan)
        k_magnitude = varied(self.galaxies["k_magnitude"][rows], self._traits[rows], survey.variations, rng)
        k_magnitude += survey.zero_point - survey.colour_offset
        k_magnitude[rng.random(len(rows)) > survey.k_share] = np.nan
        return credible_colours(
            *(absolute + modulus(distance, survey.h) for absolute in (magnitude, k_magnitude))
        )
