"""What attracts particles beyond their own mass: linear neutrinos, and the screened fifth force of f(R)."""

import numba
import numpy as np
from camb import CAMBdata

from darkmap.fields.lenses import HUBBLE_LENGTH
from darkmap.fields.spectra import to_field, to_modes
from darkmap.simulate.cosmology import boltzmann, matter_power
from darkmap.simulate.initial import second_order_start
from darkmap.simulate.settings import Cosmology, Physics
from darkmap.threads import over_items

SCREENING = 1.3  # deepens the wells, since the mesh blurs them; set by the P(k) of e-MANTIS


class Dynamics:
    """One model on a mesh at the scale factors `times`. Particles stand for cold dark matter and baryons."""

    def __init__(
        self, physics: Physics, cosmology: Cosmology, box: float, mesh: int, times: np.ndarray
    ) -> None:
        self.physics, self.omega_m, self.box, self.times = physics, cosmology.omega_m, box, times
        self.k = (
            2 * np.pi / box * np.sqrt(np.arange(3 * (mesh // 2) ** 2 + 1))
        )  # for each squared mode number
        self.power = matter_power(cosmology)
        self.response, self.start, self.share = np.ones((len(times), len(self.k))), np.ones(len(self.k)), 0.0
        if physics.neutrinos:
            redshifts, k = 1 / times - 1, np.maximum(self.k, self.k[1])
            massive, massless = (boltzmann(cosmology, redshifts, mass) for mass in (physics.neutrinos, 0))

            def linear(results: CAMBdata, kind: str) -> np.ndarray:
                spectrum = results.get_matter_power_interpolator(False, kind, kind, extrap_kmax=1e3)
                return spectrum.P(redshifts[::-1], k)[::-1]

            cold = linear(massive, "delta_nonu")
            self.response = np.sqrt(linear(massive, "delta_tot") / cold)
            self.start = np.sqrt(cold[0] / linear(massless, "delta_nonu")[0])
            self.share = massive.Params.omeganu / cosmology.omega_m

    def initial(self, modes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the first positions and momenta, from the linear modes of LCDM with the spectrum `power`."""
        positions, momenta = second_order_start(
            _filtered(modes.copy(), self.start), self.box, self.times[0], self.omega_m
        )
        momenta *= 1 - 0.6 * self.share  # the growth rate where neutrinos stream freely
        return positions, momenta

    def matter(self, step: int, counts: np.ndarray) -> np.ndarray:
        """Return the modes of all matter. Neutrinos follow the particles in the ratio of linear theory."""
        modes = to_modes(counts)
        return _filtered(modes, self.response[step]) if self.physics.neutrinos else modes

    def attraction(self, step: int, counts: np.ndarray, matter: np.ndarray) -> np.ndarray:
        """Add the fifth force to the modes of `matter`. Both arrays are overwritten.

        It is a third of gravity within the Compton length. Where the linear solution for f_R would pass zero,
        only a thin shell is a source, so the contrast is reduced in proportion (after Winther & Ferreira 2015).
        """
        if not self.physics.f_r0:
            return matter
        a, mean = self.times[step], matter[0, 0, 0].real / counts.size
        curvature, present = (self.omega_m / scale**3 + 4 * (1 - self.omega_m) for scale in (a, 1))
        background = -self.physics.f_r0 * (present / curvature) ** 2
        yukawa = 1 / (self.k**2 + (a / HUBBLE_LENGTH) ** 2 * curvature / (2 * background))
        depth = SCREENING * self.omega_m / (a * HUBBLE_LENGTH**2 * background * mean) * yukawa * (self.k > 0)
        over_items(_screen, len(counts), counts, to_field(_filtered(matter.copy(), depth)), mean)
        matter += _filtered(to_modes(counts), self.response[step] * self.k**2 * yukawa / 3)
        return matter


def _filtered(modes: np.ndarray, table: np.ndarray) -> np.ndarray:
    over_items(_multiply, len(modes), modes, table.astype(np.float32))
    return modes


@numba.njit(cache=True, nogil=True, fastmath=True)
def _multiply(start: int, stop: int, modes: np.ndarray, table: np.ndarray) -> None:
    cells = len(modes)
    for i in range(start, stop):
        for j in range(cells):
            across = min(i, cells - i) ** 2 + min(j, cells - j) ** 2
            for k in range(modes.shape[2]):
                modes[i, j, k] *= table[np.uint64(across + k * k)]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _screen(start: int, stop: int, counts: np.ndarray, depth: np.ndarray, mean: np.float32) -> None:
    sources, depths = counts[start:stop].reshape(-1), depth[start:stop].reshape(-1)
    for cell in range(len(sources)):
        sources[cell] = (sources[cell] - mean) / max(depths[cell], np.float32(1))
