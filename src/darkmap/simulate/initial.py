"""Initial conditions by second-order Lagrangian perturbation theory."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from darkmap.fields.spectra import squared_wavenumbers, to_field, to_modes, wavevectors
from darkmap.simulate.cosmology import growth, growth_momentum


def linear_modes(
    power: Callable[[np.ndarray], np.ndarray],
    cells: int,
    box: float,
    rng: np.random.Generator,
    *,
    fixed: bool = True,
) -> np.ndarray:
    """Return the real FFT of a density contrast with random phases and the given power.

    `fixed` amplitudes keep small boxes alike, so that training and test boxes differ less by chance.
    Otherwise the field is Gaussian.
    """
    modes = to_modes(rng.standard_normal((cells,) * 3, dtype=np.float32))
    k = np.sqrt(squared_wavenumbers(cells, box))
    modes *= np.sqrt(power(k) / box**3) * cells**3 / (np.abs(modes) if fixed else cells**1.5)
    modes[0, 0, 0] = 0
    if cells % 2 == 0:  # a Nyquist mode has no gradient
        modes[cells // 2] = modes[:, cells // 2] = modes[:, :, cells // 2] = 0
    return modes


def second_order_start(
    modes: np.ndarray, box: float, a: float, omega_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return positions and momenta a^2 (dx/dt) / H0, in Mpc/h, of one particle for each cell.

    x = q - D grad(phi1) + D2 grad(phi2), where the Laplacian of phi1 is the contrast at a = 1, and that
    of phi2 is the sum over i < j of phi1_ii phi1_jj - phi1_ij^2.
    """
    cells = len(modes)
    k = wavevectors(cells, box)
    k_squared = squared_wavenumbers(cells, box)
    k_squared[0, 0, 0] = np.inf
    first = -modes / k_squared
    diagonal = [to_field(-(component**2) * first) for component in k]
    source = np.zeros_like(diagonal[0])
    for i, j in combinations(range(3), 2):
        source += diagonal[i] * diagonal[j] - to_field(-k[i] * k[j] * first) ** 2
    del diagonal
    second = -to_modes(source) / k_squared

    d1 = growth(a, omega_m)
    d2 = -3 / 7 * d1**2 * (omega_m / (omega_m + (1 - omega_m) * a**3)) ** (-1 / 143)
    rate = growth_momentum(a, omega_m) / d1
    lattice = np.ix_(*[np.arange(cells, dtype=np.float32) * (box / cells)] * 3)
    positions, momenta = np.empty((2, cells**3, 3), np.float32)
    for axis in range(3):
        shift1, shift2 = to_field(-1j * d1 * k[axis] * first), to_field(1j * d2 * k[axis] * second)
        positions[:, axis] = (lattice[axis] + shift1 + shift2).ravel()
        momenta[:, axis] = (rate * (shift1 + 2 * shift2)).ravel()
    return positions, momenta
