import numpy as np
import pytest
from scipy.integrate import solve_ivp

from darkmap.fields.assignment import deposit
from darkmap.fields.spectra import power_spectrum, to_field, to_modes, wavevectors
from darkmap.seeds import stream
from darkmap.simulate.cosmology import growth, matter_power
from darkmap.simulate.initial import linear_modes, second_order_start
from darkmap.simulate.settings import Cosmology, Universe
from darkmap.simulate.universe import run_nbody

TNG = Cosmology()


def gridded(positions, box, cells, masses=None):
    grid = np.zeros((cells,) * 3)
    deposit(grid, positions, box, masses=masses)
    return grid * cells**3 / len(positions)


def integrated_growth(a):
    """D and dD/da from the growth equation."""

    def slope(a, state):
        matter = TNG.omega_m / (TNG.omega_m + (1 - TNG.omega_m) * a**3)
        return state[1], -(3 - 1.5 * matter) * state[1] / a + 1.5 * matter * state[0] / a**2

    return solve_ivp(slope, (1e-3, a), (1e-3, 1), rtol=1e-9, atol=1e-12).y[:, -1]


@pytest.fixture(scope="module")
def linear_run():
    """A box whose fluctuations stay linear, and the initial modes of its lowest wavenumbers."""
    universe = Universe(seed=4, box=64, particles=64, steps=5, cosmology=Cosmology(sigma_8=0.001))
    modes = linear_modes(matter_power(universe.cosmology), 64, 64, stream(4, "phases"))
    k = wavevectors(64, 64)
    length = np.sqrt(sum(component**2 for component in k))
    return *run_nbody(universe)[:2], modes, k, (length > 0) & (length < 0.35)


def test_growth_solves_the_growth_equation():
    for a in (0.05, 0.5):
        assert growth(a, TNG.omega_m) == pytest.approx(
            integrated_growth(a)[0] / integrated_growth(1)[0], rel=1e-5
        )


def test_the_spectrum_has_the_requested_sigma_8():
    k = np.geomspace(1e-3, 100, 4000)
    window = 3 * (np.sin(8 * k) - 8 * k * np.cos(8 * k)) / (8 * k) ** 3
    variance = np.trapezoid(k**2 * matter_power(TNG)(k) * window**2, k) / (2 * np.pi**2)
    assert np.sqrt(variance) == pytest.approx(0.8159, rel=2e-3)


def test_each_large_scale_mode_grows_linearly_within_two_per_cent(linear_run):
    positions, _, modes, k, large = linear_run
    waves = np.stack([np.broadcast_to(component, large.shape)[large] for component in k], axis=1)
    summed = [np.exp(-1j * (positions.astype(float) @ wave)).sum() for wave in waves]
    np.testing.assert_allclose(summed / modes[large], 1, atol=0.02)


def test_velocities_follow_linear_theory(linear_run):
    _, velocities, modes, k, large = linear_run
    size, rate = integrated_growth(1)
    flow = [to_modes(component.reshape(64, 64, 64)) for component in velocities.T]
    divergence = sum(1j * wave * component for wave, component in zip(k, flow))
    np.testing.assert_allclose(divergence[large] / (-100 * rate / size * modes[large]), 1, atol=0.03)


def test_second_order_displacement_of_two_crossed_waves():
    q = np.arange(32) * 2 * np.pi / 32
    contrast = np.broadcast_to(0.3 * np.cos(q)[:, None, None] + 0.2 * np.cos(q)[:, None], (32,) * 3)
    positions, _ = second_order_start(to_modes(contrast), 2 * np.pi, 1.0, 1.0)
    x, y = q[:, None], q
    expected = x - 0.3 * np.sin(x) - 3 / 7 * 0.06 / 2 * np.sin(x) * np.cos(y)
    np.testing.assert_allclose(positions[:, 0].reshape(32, 32, 32)[..., 0], expected, atol=1e-5)
    np.testing.assert_allclose(to_field(to_modes(contrast)), contrast, atol=1e-12)


@pytest.mark.slow
def test_power_is_within_ten_per_cent_of_camb_up_to_k_of_one():
    # The box is large enough to hold a fair share of clusters, which dominate these scales.
    positions = run_nbody(Universe(seed=1, box=240, particles=192)).positions
    edges = np.array([0.05, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 1.0])
    k, power = power_spectrum(gridded(positions, 240, 256), 240, edges, window_order=2)
    np.testing.assert_allclose(power / matter_power(TNG, nonlinear=True)(k), 1, atol=0.1)
