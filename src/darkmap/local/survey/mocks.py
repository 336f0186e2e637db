"""What a simulated observer would measure, and the dark matter that is really there."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.cubes import (
    SYMMETRIES,
    Symmetry,
    gather,
    periodic_cube,
    periodic_neighbours,
    voxel_positions,
)
from darkmap.fields.gravity import HUBBLE
from darkmap.io.store import read_arrays
from darkmap.local.survey.observed import ObservedGalaxies
from darkmap.local.survey.selection_function import Survey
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
        self._flow_voxels = voxel_positions(self.cells // 2, self.side).reshape(-1, 3)
        brightest = self.galaxies["position"][np.argsort(self.galaxies["magnitude"])[:100]]
        density = self.grid["density"]
        if np.median(density[tuple((brightest / self.grid["voxel"]).astype(int).T % len(density))]) < 1:
            raise InputError(
                f"The brightest galaxies of {self.simulation} lie in underdense places of its snapshot, so "
                "they belong to another box. Check the settings snapshot and groups."
            )

    def __len__(self) -> int:
        return len(self.subcubes["row"])

    def fixed(self, index: int) -> ObservedGalaxies:
        """Return the catalogue of the held-out cube `index`, which is the same at every call."""
        return self.observe(index, self.symmetry(index), self.rng(index))

    def rng(self, index: int, purpose: str = "mock") -> np.random.Generator:
        """Return a random stream that belongs to a held-out cube."""
        return stream(int(self.subcubes["seed"][index]), purpose)

    def region(self, index: int) -> int:
        """Return the octant of the observers in which one lies. Octants are nearly independent."""
        corners = self.subcubes["corner"]
        return int((corners[index] > np.median(corners, axis=0)) @ (1, 2, 4))

    def truth(self, index: int, symmetry: Symmetry | None = None) -> np.ndarray:
        """Return the density around an observer, by default as its held-out cube has it."""
        cube = periodic_cube(self.grid["density"], self.subcubes["corner"][index], self.cells)
        return (symmetry or self.symmetry(index)).of_cube(cube)

    def true_flow(self, index: int, symmetry: Symmetry | None = None) -> np.ndarray:
        """Return the velocity relative to the observer, in voxels of twice the size, with the component last."""
        symmetry, box, half = symmetry or self.symmetry(index), self.grid["box"], self.cells // 2
        offsets = symmetry.inverse().of_vectors(self._flow_voxels)
        points = offsets + (self.subcubes["corner"][index] * self.grid["voxel"] - box / 2)
        velocity = gather(self.grid["velocity"], box, points, True)
        velocity -= self.galaxies["velocity"][self.subcubes["row"][index]]
        return symmetry.of_vectors(velocity).reshape(half, half, half, 3)

    def observe(self, index: int, symmetry: Symmetry, rng: np.random.Generator) -> ObservedGalaxies:
        """Return an observer's catalogue, before the mask and cuts."""
        exact = self.listed(index, symmetry, rng)
        return self.survey.measure(exact, rng) if self.survey else exact

    def listed(self, index: int, symmetry: Symmetry, rng: np.random.Generator) -> ObservedGalaxies:
        """Return the galaxies that pass the survey's selection, at their true distances.

        The observer stands at the nearest voxel corner and moves with its galaxy, which it does not list.
        """
        galaxies, own, survey = self.galaxies, self.subcubes["row"][index], self.survey
        origin = self.subcubes["corner"][index] * self.grid["voxel"]
        reach = self.side / 2 * (SCATTER_REACH if survey else 1)
        rows, offsets = periodic_neighbours(galaxies["position"], origin, galaxies["box"], reach)
        distance = np.maximum(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)), NEAREST)
        listed = (rows != own) & (galaxies["genuine"][rows] | (not self.drop_flagged))
        if survey and survey.parent:
            listed &= (
                distance < reach
            )  # the parent ends at a redshift, so no galaxy scatters in from the corners
        kept = np.flatnonzero(listed)
        rows, distance = rows[kept], distance[kept]
        direction = symmetry.of_vectors(offsets.take(kept, axis=0)) / distance[:, None]
        if survey:
            chance = survey.selection_probability(galaxies["magnitude"][rows], distance, direction)
            kept = np.flatnonzero(rng.random(len(rows), np.float32) < chance)
            rows, distance, direction = rows[kept], distance[kept], direction[kept]
        distance, direction = distance.astype(float), direction.astype(float)
        motion = symmetry.of_vectors(galaxies["velocity"][rows] - galaxies["velocity"][own])
        return ObservedGalaxies(
            direction,
            distance,
            np.zeros(len(rows)),
            HUBBLE * distance + np.einsum("ij,ij->i", motion, direction),
            galaxies["magnitude"][rows],
            galaxies["stellar_mass"][rows],
        )

    def symmetry(self, index: int) -> Symmetry:
        """Return the symmetry of a held-out cube."""
        return SYMMETRIES[self.subcubes["symmetry"][index]]
