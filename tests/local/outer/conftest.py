import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy.stats import gamma

from darkmap.local.outer.reconstruction import Reconstructor
from darkmap.local.outer.sample import RedshiftSample
from darkmap.local.outer.selection import unmasked
from darkmap.local.outer.tuning import OuterTuning

Z = np.linspace(0, 0.08, 400)
DISTANCE = FlatLambdaCDM(100, 0.31).comoving_distance(Z).value


@pytest.fixture(scope="session")
def even_sky():
    """Return a maker of unclustered samples, whose 0.012 galaxies in each (Mpc/h)^3 have a Schechter function."""

    def make(bulk=(0, 0, 0), hubble=70.0, error=0.1, extra=0):
        rng, count = np.random.default_rng(1), round(0.012 * 4 / 3 * np.pi * 170**3)
        distance = np.append(170 * np.cbrt(rng.random(count)), rng.uniform(50, 65, extra))
        direction = rng.normal(size=(len(distance), 3))
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        z = np.interp(distance, DISTANCE, Z)
        absolute = -23.4 - 2.5 * np.log10(gamma(0.6).rvs(len(z), random_state=rng))
        k_mag = absolute + 5 * np.log10(distance * (1 + z)) + 25 - 2.9 * z
        z = (1 + z) * (1 + direction @ bulk / 299_792.458) - 1
        errors = np.where(rng.random(len(z)) < 0.15, error, np.nan)
        modulus = 5 * np.log10(distance * (1 + z) * 100 / hubble) + 25 + errors * rng.standard_normal(len(z))
        return RedshiftSample(direction, z, k_mag, modulus, errors)[(k_mag < 11.75) & unmasked(direction)]

    return make


@pytest.fixture(scope="session")
def reconstructor():
    return Reconstructor(11.75, OuterTuning())


@pytest.fixture(scope="session")
def two_mrs(real_data):
    return real_data / "catalogs/coras_2MRS_group_member_catalog.dat"
