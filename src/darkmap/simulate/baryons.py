"""Gas and stars painted onto an N-body box at z = 0: a stand-in for hydrodynamics, with no back-reaction."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from darkmap.constants import CRITICAL_DENSITY
from darkmap.fields.assignment import deposit
from darkmap.fields.gas import HELIUM, temperature
from darkmap.fields.gravity import HUBBLE
from darkmap.io.particles import Particles, Species
from darkmap.simulate.haloes import friends_of_friends
from darkmap.simulate.settings import Flavour

LINKING_LENGTH, SMALLEST_HALO = 0.2, 8  # in particle spacings, and particles
PIVOT = 1e12  # Msun/h, where stars form best
ELECTRONS = 1 + 2 * HELIUM  # all gas is ionised
PHOTOHEATED, ADIABAT = 5e3, 0.55  # K at the mean density, and the slope with density


class Feedback(NamedTuple):
    """A flavour of the stand-in."""

    reach: float
    """The outflows' mean distance beyond the halo, in its radii."""
    opening: float
    """Their opening in radians."""
    efficiency: float
    """The factor that turns their energy into heat."""
    heated: float
    """The Mpc/h over which that heat spreads."""
    stalling: float = 1
    """The shape of the gamma distribution of their distances. The larger it is, the thinner is their shell."""
    wind_slope: float = -0.6
    """Of the supernovae's mass loading with the halo's mass."""


FLAVOURS = {
    "thermal": Feedback(1.5, np.inf, 1.0, 0.6),
    "jets": Feedback(3.5, 0.15, 0.5, 0.15),
    "shells": Feedback(2.5, np.inf, 1.3, 0.35, stalling=6, wind_slope=-0.8),
}


def paint_baryons(
    positions: np.ndarray,
    velocities: np.ndarray,
    box: float,
    parameters: Mapping[str, float],
    omega_b: float,
    flavour: Flavour,
    rng: np.random.Generator,
) -> dict[Species, Particles]:
    """Return one particle of gas or stars for each of dark matter."""
    reach, opening, efficiency, heated, stalling, wind_slope = FLAVOURS[flavour]
    count, cells = len(positions), round(len(positions) ** (1 / 3))
    unit = CRITICAL_DENSITY * box**3 / count
    halo = friends_of_friends(positions, box, LINKING_LENGTH * box / cells, minimum=SMALLEST_HALO)
    bound = np.flatnonzero(halo >= 0)
    host, sizes = halo[bound], np.bincount(halo[bound])
    offset = _offsets(positions[bound], host, sizes, box)
    mass = (sizes * unit * parameters["Omega_m"])[host]
    radius = np.cbrt(mass / (200 * CRITICAL_DENSITY * 4 / 3 * np.pi))

    # Each halo's baryons become stars, leave in one of two outflows, or stay, in these proportions.
    supernovae = 2 * parameters["A_SN1"] * (mass / PIVOT) ** wind_slope
    nucleus = parameters["A_AGN1"] * (mass / PIVOT) ** 0.4
    shares = np.cumsum([np.ones_like(mass), supernovae, nucleus, 2 * (mass / PIVOT) ** 0.6], axis=0)
    fate = np.sum(rng.random(len(bound)) * shares[-1] > shares, axis=0)
    star, ejected = fate == 0, (fate == 1) | (fate == 2)
    vigour = np.where(fate == 1, parameters["A_SN2"], 1.5 * parameters["A_AGN2"])[ejected]

    direction = rng.standard_normal((len(vigour), 3))
    if np.isfinite(opening):
        axes = _unit(rng.standard_normal((len(sizes), 3)))[host[ejected]]
        direction = opening * direction + axes * rng.choice((-1, 1), (len(vigour), 1))
    direction = _unit(direction)
    shift = np.where(star[:, None], -0.8 * offset, 0.3 * radius[:, None] * rng.standard_normal(offset.shape))
    distance = radius[ejected] * (1 + reach * vigour * rng.gamma(stalling, 1 / stalling, len(vigour)))
    shift[ejected] = direction * distance[:, None] - offset[ejected]
    launch = vigour * 10 * HUBBLE * radius[ejected]  # in circular velocities
    moved, moving = positions.copy(), velocities.copy()
    moved[bound] = (positions[bound] + shift) % box
    moving[bound[ejected]] += direction * launch[:, None] / 2

    gas = np.ones(count, bool)
    gas[bound[star]] = False
    mesh, where = _Mesh(cells, box), moved[gas]
    contrast = mesh.of(where)
    feedback = mesh.of(moved[bound[ejected]], efficiency * launch**2 / 2, heated) / (
        mesh.smoothed(contrast, heated) + 0.1
    )
    overdensity = mesh.at(contrast, where)
    energy = mesh.at(_shocks(mesh, positions, velocities) + feedback, where)
    energy += PHOTOHEATED * overdensity**ADIABAT / temperature(np.ones(1), ELECTRONS)
    state = {
        "density": overdensity * CRITICAL_DENSITY * omega_b,
        "energy": energy,
        "electrons": np.full(len(where), ELECTRONS),
    }
    gases, stars = (
        {"position": moved[rows], "velocity": moving[rows], "mass": np.full(rows.sum(), unit * omega_b)}
        for rows in (gas, ~gas)
    )
    return {"gas": gases | state, "stars": stars}


class _Mesh:
    """Cloud-in-cell sums on a periodic grid with one cell for each particle."""

    def __init__(self, cells: int, box: float) -> None:
        self.cells, self.box = cells, box

    def of(self, positions: np.ndarray, weights: np.ndarray | None = None, scale: float = 0) -> np.ndarray:
        grid = np.zeros((self.cells,) * 3)
        deposit(grid, positions, self.box, masses=weights)
        return self.smoothed(grid, scale)

    def smoothed(self, grid: np.ndarray, scale: float) -> np.ndarray:
        return gaussian_filter(grid, scale * self.cells / self.box, mode="wrap")

    def at(self, grid: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return map_coordinates(np.pad(grid, 1, "wrap"), positions.T * (self.cells / self.box) + 0.5, order=1)


def _shocks(mesh: _Mesh, positions: np.ndarray, velocities: np.ndarray) -> np.ndarray:
    """Return the energy of the dark matter's random motions, which in dense places the gas has as heat."""
    mass, velocities = mesh.of(positions) + 1e-9, velocities.astype(float)
    ordered = np.sum(
        [(mesh.of(positions, component.copy()) / mass) ** 2 for component in velocities.T], axis=0
    )
    random = np.maximum(mesh.of(positions, np.einsum("pi,pi->p", velocities, velocities)) / mass - ordered, 0)
    return random / 2 * mass / (mass + 5)


def _offsets(positions: np.ndarray, host: np.ndarray, sizes: np.ndarray, box: float) -> np.ndarray:
    """Return each particle's place relative to its halo's centre of mass."""
    anchor = positions[np.unique(host, return_index=True)[1]]
    offset = (positions - anchor[host] + box / 2) % box - box / 2
    return offset - np.transpose([np.bincount(host, column) / sizes for column in offset.T])[host]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
