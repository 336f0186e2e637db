"""Compare the built-in light cones with published P(k) ratios and with Limber: cone_accuracy.py CONES_OF_LCDM.

The folder holds a default run's maps, as results/quickstart/lensing/cones/LCDM does.
"""

import sys
from pathlib import Path

import numpy as np

from darkmap.fields.assignment import deposit
from darkmap.fields.lenses import comoving_distance, lensing_kernel, redshift_at
from darkmap.fields.spectra import AngularSpectrum, power_spectrum
from darkmap.io.convergence import read_convergence
from darkmap.simulate.cones import dynamics_of, run_box
from darkmap.simulate.cosmology import boltzmann
from darkmap.simulate.settings import Cones, Physics

# P(k) over that of LCDM at z = 0 and k = 0.1, 0.3 and 1 h/Mpc, from e-MANTIS and from CAMB's HMcode.
PUBLISHED = {
    Physics(f_r0=-1e-5): (1.036, 1.097, 1.162),
    Physics(neutrinos=0.1): (0.950, 0.939, 0.929),
    Physics(neutrinos=0.15): (0.922, 0.904, 0.890),
}
cones = Cones()
omega_m, pixel = cones.cosmology.omega_m, np.radians(cones.field / cones.pixels)


def present_power(physics: Physics) -> np.ndarray:
    dynamics, grid = dynamics_of(cones, physics), np.zeros((2 * cones.particles,) * 3, np.float32)
    deposit(grid, run_box(cones, dynamics, 0, 0)[1], cones.box)
    k, power = power_spectrum(grid, cones.box, np.array([0.075, 0.125, 0.26, 0.34, 0.92, 1.08]))
    return (power * np.interp(k, dynamics.k, dynamics.response[-1]) ** 2)[::2]


standard = present_power(Physics())
for physics, ratios in PUBLISHED.items():
    print(physics, (present_power(physics) / standard).round(3), "against", ratios)

spectrum = AngularSpectrum((cones.pixels,) * 2, pixel, 100, 3200, 10)
hmcode = boltzmann(cones.cosmology, np.linspace(2.1, 0, 20)).get_matter_power_interpolator(extrap_kmax=1e3)
distances = np.arange(5, float(comoving_distance(2, omega_m)), 10)
along = [
    hmcode.P(redshift_at(distances, omega_m), one / distances, grid=False) for one in spectrum.multipoles
]
limber = 10 * (lensing_kernel(distances, cones.redshifts, omega_m) / distances) ** 2 @ np.transpose(along)
print("C_l over Limber's at l =", spectrum.multipoles.round())
for redshift, expected in zip(cones.redshifts, limber):
    maps = (read_convergence(path).values() for path in Path(sys.argv[1]).rglob(f"*_z{redshift}.fits"))
    print(redshift, (np.mean([spectrum(kappa, kappa.size) for kappa in maps], axis=0) / expected).round(2))
