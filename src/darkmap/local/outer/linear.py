"""The Wiener filter of a galaxy density field with uneven noise, and the flow that it drives in linear theory."""

import numpy as np
from scipy import fft

from darkmap.fields.cubes import assigned, voxel_positions
from darkmap.fields.gravity import HUBBLE
from darkmap.fields.spectra import squared_wavenumbers, wavevectors
from darkmap.local.outer.selection import REACH, unmasked
from darkmap.local.outer.tuning import LinearTuning


def _power(k: np.ndarray, tuning: LinearTuning) -> np.ndarray:
    def shape(k: np.ndarray) -> np.ndarray:
        q = np.maximum(k, 1e-6) / tuning.shape
        series = 1 + 3.89 * q + (16.1 * q) ** 2 + (5.46 * q) ** 3 + (6.71 * q) ** 4
        return k * (np.log1p(2.34 * q) / (2.34 * q)) ** 2 / np.sqrt(series)

    x = np.geomspace(1e-2, 200, 1000)
    window = 3 * (np.sin(x) - x * np.cos(x)) / x**3
    return (
        tuning.sigma_8**2
        * shape(k)
        / np.trapezoid((x / 8) ** 2 * shape(x / 8) * window**2 / (2 * np.pi**2), x / 8)
    )


def flow_of(modes: np.ndarray, side: float) -> np.ndarray:
    """Return the linear flow in km/s of a periodic contrast, for a growth rate of 1 and with the component last."""
    potential = modes * (np.complex64(1j * HUBBLE) / np.maximum(squared_wavenumbers(len(modes), side), 1e-12))
    return np.stack([fft.irfftn(potential * k) for k in wavevectors(len(modes), side)], axis=-1)


class GalaxyFilter:
    """The mask has no data, so the filter fills it from the structures around it."""

    def __init__(self, tuning: LinearTuning) -> None:
        self.tuning, self.volume = tuning, (tuning.side / tuning.cells) ** 3
        k = np.sqrt(squared_wavenumbers(tuning.cells, tuning.side))
        self.root = np.sqrt(_power(k, tuning)).astype(np.float32)
        # The mask is assigned to the cells as the galaxies are, so its edges leave no contrast.
        points = voxel_positions(2 * tuning.cells, tuning.side).reshape(-1, 3)
        radius = np.linalg.norm(points, axis=1)
        points = points[(radius < REACH) & unmasked(points / radius[:, None])]
        self.open = self._assigned(points, np.full(len(points), 1 / 8))
        self.radius = np.linalg.norm(voxel_positions(tuning.cells, tuning.side), axis=-1).astype(np.float32)

    def _assigned(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return assigned(self.tuning.cells, self.tuning.side, points, weights)

    def __call__(
        self, points: np.ndarray, volumes: np.ndarray, noise: np.ndarray, start: np.ndarray
    ) -> np.ndarray:
        """Return the white field whose modes times `root` are the contrast's. `start` is a first guess.

        Each point stands for one of `volumes` at the mean density, and `noise` is the shot noise's power in each cell.
        """
        precision = (1 / (noise + self.tuning.stochasticity)).astype(np.float32)
        excess, weight = self._assigned(points, volumes / self.volume) - self.open, precision * self.open
        half = np.where(np.arange(self.root.shape[-1]) % (self.root.shape[-1] - 1), 2, 1).astype(np.float32)

        def applied(modes: np.ndarray) -> np.ndarray:
            return modes + self.root * fft.rfftn(weight * fft.irfftn(self.root * modes))

        def dot(first: np.ndarray, second: np.ndarray) -> np.float32:
            return np.vdot(first * half, second).real

        # Conjugate gradients. Those of SciPy know no real transform, and would need four transforms for each step.
        damping = 1 / (1 + self.root**2 * (weight.max() / 4))
        solution, residual = start.copy(), self.root * fft.rfftn(precision * excess) - applied(start)
        search, before = np.zeros_like(residual), np.float32(1)
        for _ in range(self.tuning.steps):
            now = dot(residual, guess := damping * residual)
            search, before = guess + now / before * search, now
            length = now / dot(search, change := applied(search))
            solution += length * search
            residual -= length * change
        return solution
