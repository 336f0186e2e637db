"""The state of gas particles, as the CAMELS Multifield Dataset defines it. Units are cgs unless stated."""

import numpy as np

PROTON, BOLTZMANN = 1.67262178e-24, 1.38065e-16
HYDROGEN = 0.76  # of the mass
HELIUM = 0.0789  # nuclei for each of hydrogen
SOLAR_METALLICITY = 0.0127
DENSE_GAS = 1e4  # K, at which star-forming gas is taken to be
# At z = 0: the ultraviolet background of Faucher-Giguere et al. (2009), and the shielding of Rahmati et al. (2013).
PHOTOIONISATION, SHIELDING_DENSITY = 3.76244e-14, 10**-2.94


def temperature(energy: np.ndarray, electrons: np.ndarray | float) -> np.ndarray:
    """Return kelvins, from the internal energy in (km/s)^2 and the electrons for each hydrogen nucleus."""
    return energy * (2 / 3 * 1e10 * PROTON / BOLTZMANN * (1 + 4 * HELIUM)) / (1 + HELIUM + electrons)


def atomic_share(density: np.ndarray, mass: np.ndarray, metallicity: np.ndarray) -> np.ndarray:
    """Return the share of star-forming gas's hydrogen that is neither ionised nor molecular, at z = 0."""
    radius = np.cbrt(3 * mass / (4 * np.pi * density))
    return neutral_share(HYDROGEN * density / PROTON) * (1 - molecular_share(density * radius, metallicity))


def neutral_share(hydrogen: np.ndarray) -> np.ndarray:
    """Return the share in equilibrium with the shielded background, for this density of nuclei."""
    depth = hydrogen / SHIELDING_DENSITY
    photons = PHOTOIONISATION * (0.99 * (1 + depth**1.29) ** -3.98 + 0.01 * (1 + depth) ** -1.09)
    coldness = 315614 / DENSE_GAS
    recombination = 1.269e-13 * coldness**1.503 / (1 + (coldness / 0.522) ** 0.47) ** 1.923
    collisions = 1.17e-10 * DENSE_GAS**0.5 * np.exp(-157809 / DENSE_GAS) / (1 + (DENSE_GAS / 1e5) ** 0.5)
    middle = 2 * recombination + photons / hydrogen + collisions
    # The smaller root of the balance of rates, in the form that loses no digits.
    return (
        2 * recombination / (middle + np.sqrt(middle**2 - 4 * (recombination + collisions) * recombination))
    )


def molecular_share(column: np.ndarray, metallicity: np.ndarray) -> np.ndarray:
    """Return the share of Krumholz, McKee & Tumlinson (2009), for a surface density and a metal mass fraction."""
    dust = np.maximum(metallicity / SOLAR_METALLICITY, 1e-30)
    radiation = 0.756 * (1 + 3.1 * dust**0.365)
    s = np.log(1 + 0.6 * radiation + 0.01 * radiation**2) / (0.6 * column * dust * 1e-21 / 2.3e-24)
    return np.maximum(1 - 0.75 * s / (1 + 0.25 * s), 0)
