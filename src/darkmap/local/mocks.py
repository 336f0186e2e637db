"""What a simulated observer would measure, and the dark matter that is really there."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.cubes import SYMMETRIES, Symmetry, periodic_cube, periodic_neighbours
from darkmap.fields.gravity import HUBBLE
from darkmap.io.store import read_arrays
from darkmap.local.sightings import Sightings
from darkmap.local.survey import Survey
from darkmap.seeds import stream

# Distance errors bring galaxies into the cube from outside it. A factor of 2 is 1.5 mag.
SCATTER_REACH = 2.0
NEAREST = 1e-3  # Mpc/h


class Mocks:
    """The observers of one split. With no `survey`, they see every galaxy at its true distance."""

    def __init__(self, files: Sequence[Path], survey: Survey | None, *, drop_flagged: bool) -> None:
        """`files` are the box's galaxies, its grid and the split's subcubes."""
        self.galaxies, self.grid, self.subcubes = map(read_arrays, files)
        self.survey, self.drop_flagged = survey, drop_flagged
        self.cells = int(self.subcubes["cells"])
        self.side = float(self.cells * self.grid["voxel"])
        self.simulation = self.grid.provenance["simulation"]
        brightest = self.galaxies["position"][np.argsort(self.galaxies["magnitude"])[:100]]
        density = self.grid["density"]
        if np.median(density[tuple((brightest / self.grid["voxel"]).astype(int).T % len(density))]) < 1:
            raise InputError(
                f"The brightest galaxies of {self.simulation} lie in underdense places of its snapshot, so "
                "they belong to another box. Check the settings snapshot and groups."
            )

    def __len__(self) -> int:
        return len(self.subcubes["row"])

    def fixed(self, index: int) -> tuple[Sightings, np.ndarray]:
        """Return the held-out cube `index`, which is the same at every call."""
        rng = stream(int(self.subcubes["seed"][index]), "mock")
        return self.observe(index, SYMMETRIES[self.subcubes["symmetry"][index]], rng)

    def truth(self, index: int) -> np.ndarray:
        """Return the density of the held-out cube `index`."""
        return self._density(index, SYMMETRIES[self.subcubes["symmetry"][index]])

    def _density(self, index: int, symmetry: Symmetry) -> np.ndarray:
        return symmetry.of_cube(
            periodic_cube(self.grid["density"], self.subcubes["corner"][index], self.cells)
        )

    def observe(
        self, index: int, symmetry: Symmetry, rng: np.random.Generator
    ) -> tuple[Sightings, np.ndarray]:
        """Return an observer's catalogue, before the mask and cuts, and the true density around it.

        The observer stands at the nearest voxel corner and moves with its galaxy, which it does not list.
        """
        galaxies, own = self.galaxies, self.subcubes["row"][index]
        corner = self.subcubes["corner"][index]
        reach = self.side / 2 * (SCATTER_REACH if self.survey else 1)
        rows, offsets = periodic_neighbours(
            galaxies["position"], corner * self.grid["voxel"], galaxies["box"], reach
        )
        distance = np.maximum(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), NEAREST)
        listed = rows != own
        if self.drop_flagged:
            listed &= galaxies["genuine"][rows]
        if self.survey:
            listed &= rng.random(len(rows), np.float32) < self.survey.detection(
                galaxies["magnitude"][rows], distance
            )
        kept = np.flatnonzero(listed)
        rows, distance = rows[kept], distance[kept].astype(float)
        direction = offsets[kept] / distance[:, None]
        peculiar = np.einsum("ij,ij->i", galaxies["velocity"][rows] - galaxies["velocity"][own], direction)
        seen = Sightings(
            symmetry.of_vectors(direction),
            distance,
            np.zeros(len(rows)),
            HUBBLE * distance + peculiar,
            galaxies["magnitude"][rows],
            galaxies["stellar_mass"][rows],
        )
        if self.survey:
            seen = replace(seen, error=self.survey.draw_errors(distance, rng)).perturbed(rng)
        return seen, self._density(index, symmetry)
