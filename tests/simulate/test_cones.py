import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

from darkmap.fields.assignment import deposit
from darkmap.fields.lenses import comoving_distance, lensing_kernel, nulling_weights, redshift_at
from darkmap.fields.spectra import AngularSpectrum, power_spectrum
from darkmap.simulate.cones import dynamics_of, run_box, trace
from darkmap.simulate.cosmology import boltzmann
from darkmap.simulate.settings import Cones, Physics

CONES = Cones(particles=64, box=192, sights=12, field=10, pixels=64, redshifts=(0.5, 1))
EDGES = np.array([0.075, 0.125, 0.26, 0.34])


def run(physics):
    dynamics = dynamics_of(CONES, physics)
    planes, positions = run_box(CONES, dynamics, 0, 0)
    deposit(grid := np.zeros((128,) * 3, np.float32), positions, CONES.box)
    k, power = power_spectrum(grid, CONES.box, EDGES)
    return planes, (power * np.interp(k, dynamics.k, dynamics.response[-1]) ** 2)[::2]


@pytest.fixture(scope="module")
def standard():
    return run(Physics())


def test_distances_are_astropys():
    redshifts = np.array([0.01, 0.5, 2, 4])
    expected = FlatLambdaCDM(100, 0.31).comoving_distance(redshifts).value
    np.testing.assert_allclose(comoving_distance(redshifts, 0.31), expected, rtol=1e-7)
    np.testing.assert_allclose(redshift_at(expected, 0.31), redshifts, rtol=1e-4)


def test_nulled_maps_are_blind_to_nearer_lenses():
    sources, distances = (0.4, 1.0, 1.3, 2.5), np.arange(10.0, 4000, 10)
    seen = nulling_weights(sources) @ lensing_kernel(distances, sources, 0.3)
    for kernel, nearest in zip(seen[1:], comoving_distance(sources, 0.3)):
        assert np.abs(kernel[distances < nearest]).max() < 1e-9 * kernel.max()
    assert nulling_weights([1.0]).shape == (0, 1)


@pytest.mark.parametrize(
    ("physics", "ratios", "within"),
    [(Physics(neutrinos=0.15), (0.922, 0.904), 0.015), (Physics(f_r0=-1e-5), (1.036, 1.097), 0.03)],
)
def test_the_power_follows_hmcode_and_emantis(standard, physics, ratios, within):
    np.testing.assert_allclose(run(physics)[1] / standard[1], ratios, atol=within)


def test_the_convergence_has_limbers_power(standard):
    spectrum = AngularSpectrum((64, 64), np.radians(10 / 64), 100, 300, 1)
    found = np.mean(
        [[spectrum(kappa, kappa.size)[0] for kappa in maps] for maps in trace(CONES, [standard[0]], 0)], 0
    )
    results = boltzmann(CONES.cosmology, np.linspace(1.1, 0, 8))
    power, h, z = (
        results.get_matter_power_interpolator(extrap_kmax=1e3),
        CONES.cosmology.h,
        np.arange(0.005, 1, 0.01),
    )
    chi, step = h * results.comoving_radial_distance(z), h * 0.01 / results.h_of_z(z)
    multipoles = np.linspace(100, 300, 21)
    along = np.average([power.P(z, one / chi, grid=False) for one in multipoles], 0, multipoles)
    kernel = (
        1.5
        * CONES.cosmology.omega_m
        / 2997.92**2
        * (1 + z)
        * (1 - chi / (h * results.comoving_radial_distance(1)))
    )
    assert found[1] == pytest.approx(np.sum(kernel**2 * along * step), rel=0.15)
    assert found[0] < 0.4 * found[1]
