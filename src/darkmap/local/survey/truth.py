"""The dark matter and the flow around the observers of one split."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self

import numpy as np

from darkmap.fields.cubes import SYMMETRIES, Symmetry, gather, periodic_cube, voxel_positions
from darkmap.io.store import read_arrays
from darkmap.seeds import stream


class Truth:
    """Periodic views of one box. Each kind of mock adds what its observers measure."""

    survey: Any

    def __init__(self, files: Sequence[Path]) -> None:
        """`files` are the box's galaxies, its grid and the split's subcubes."""
        self.galaxies, self.grid, self.subcubes = map(read_arrays, files)
        self.parent: Truth | None = None
        self._origins = self.subcubes["corner"] * self.grid["voxel"]
        self._cut_cubes(int(self.subcubes["cells"]))
        self.simulation = self.grid.provenance["simulation"]

    def _cut_cubes(self, cells: int) -> None:
        self.cells, self.side = cells, float(cells * self.grid["voxel"])
        self._corners = np.rint(self._origins / self.grid["voxel"]).astype(int)
        self._flow_voxels = voxel_positions(cells // 2, self.side).reshape(-1, 3)

    def following(self, survey: Any) -> Self:
        """Return the same observers with another survey, such as one that theirs has `drawn`."""
        other = copy(self)
        other.survey = survey
        return other

    def __len__(self) -> int:
        return len(self.subcubes["corner"])

    def rng(self, index: int, purpose: str = "mock") -> np.random.Generator:
        """Return a random stream that belongs to a held-out cube."""
        return stream(int(self.subcubes["seed"][index]), purpose)

    def region(self, index: int) -> int:
        """Return the octant of the observers in which one lies. Octants are nearly independent."""
        corners = self.subcubes["corner"]
        return int((corners[index] > np.median(corners, axis=0)) @ (1, 2, 4))

    def truth(self, index: int, symmetry: Symmetry | None = None) -> np.ndarray:
        """Return the density around an observer, by default as its held-out cube has it."""
        cube = periodic_cube(self.grid["density"], self._corners[index], self.cells)
        return (symmetry or self.symmetry(index)).of_cube(cube)

    def true_flow(self, index: int, symmetry: Symmetry | None = None) -> np.ndarray:
        """Return the velocity in the observer's `frame`, in voxels of twice the size, with the component last."""
        symmetry, box, half = symmetry or self.symmetry(index), self.grid["box"], self.cells // 2
        offsets = symmetry.inverse().of_vectors(self._flow_voxels)
        points = offsets + (self._origins[index] - box / 2)
        velocity = gather(self.grid["velocity"], box, points, True)
        velocity -= self.frame(index)
        return symmetry.of_vectors(velocity).reshape(half, half, half, 3)

    def frame(self, index: int) -> np.ndarray:
        """Return the velocity in the box of the frame in which an observer's flows are given."""
        return np.asarray(self.galaxies["velocity"][self.subcubes["row"][index]])

    def symmetry(self, index: int) -> Symmetry:
        """Return the symmetry of a held-out cube."""
        return SYMMETRIES[self.subcubes["symmetry"][index]]
