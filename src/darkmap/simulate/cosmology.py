"""Linear theory: the matter power spectrum and its growth."""

from collections.abc import Callable, Sequence
from pathlib import Path

import camb
import numpy as np
from scipy.special import hyp2f1

from darkmap.io.provenance import Provenance
from darkmap.io.store import write_arrays
from darkmap.simulate.settings import Cosmology


def boltzmann(cosmology: Cosmology, redshifts: Sequence[float] = (0,), neutrinos: float = 0) -> camb.CAMBdata:
    """Run CAMB for falling `redshifts` that end at 0.

    Three equal neutrinos of so many eV in all take the place of some dark matter. The primordial amplitude stays
    that which gives sigma_8 without them.
    """
    parameters = camb.set_params(
        H0=100 * cosmology.h,
        ombh2=cosmology.omega_b * cosmology.h**2,
        omch2=(cosmology.omega_m - cosmology.omega_b) * cosmology.h**2,
        mnu=neutrinos,
        num_massive_neutrinos=3,
        ns=cosmology.n_s,
        redshifts=list(redshifts),
        kmax=20,
        WantCls=False,
    )
    if neutrinos:
        parameters.omch2 -= parameters.omnuh2
        parameters.InitPower.As = boltzmann(cosmology).Params.InitPower.As
        return camb.get_results(parameters)
    results = camb.get_results(parameters)
    parameters.InitPower.As *= (cosmology.sigma_8 / results.get_sigma8_0()) ** 2
    results.power_spectra_from_transfer(parameters.InitPower)
    return results


def matter_power(cosmology: Cosmology, *, nonlinear: bool = False) -> Callable[[np.ndarray], np.ndarray]:
    """Return CAMB's P(k) at z = 0, in (Mpc/h)^3 for k in h/Mpc. The nonlinear one is HMcode's."""
    spectrum = boltzmann(cosmology).get_matter_power_interpolator(nonlinear=nonlinear, extrap_kmax=1e3)
    table_k = np.geomspace(1e-3, 1e3, 4000)
    table = spectrum.P(0, table_k)
    return lambda k: np.interp(k, table_k, table)


def growth(a: float, omega_m: float) -> float:
    """Return the linear growth factor D, which is 1 at a = 1."""
    vacuum = 1 - 1 / omega_m
    return float(a * hyp2f1(1 / 3, 1, 11 / 6, vacuum * a**3) / hyp2f1(1 / 3, 1, 11 / 6, vacuum))


def growth_momentum(a: float, omega_m: float) -> float:
    """Return a^3 E dD/da: the momentum a^2 (dx/dt) / H0 of a unit displacement that grows as D."""
    step = 1e-4 * a
    slope = (growth(a + step, omega_m) - growth(a - step, omega_m)) / (2 * step)
    return float(a**3 * np.sqrt(omega_m / a**3 + 1 - omega_m) * slope)


def write_linear_power(*, output: Path, provenance: Provenance) -> None:
    """Tabulate the linear P(k) of TNG's cosmology at z = 0, with its growth rate."""
    k, cosmology = np.geomspace(1e-3, 10, 2000), Cosmology()
    values = {
        "k": k,
        "power": matter_power(cosmology)(k),
        "growth_rate": growth_momentum(1, cosmology.omega_m),
    }
    write_arrays(output, values, provenance)
