import numpy as np
import pytest
from scipy.optimize import newton

from darkmap.fields.assignment import deposit
from darkmap.fields.sheet import deposit_sheet

BOX, SIDE, CELLS, AMPLITUDE = 32.0, 16, 64, 0.6


def displaced(q):
    return q - AMPLITUDE * BOX / (2 * np.pi) * np.sin(2 * np.pi * q / BOX)


@pytest.fixture
def lattice():
    """A Zel'dovich wave along x, with one particle for 64 cells."""
    positions = np.stack(np.meshgrid(*[(np.arange(SIDE) + 0.3) * BOX / SIDE] * 3, indexing="ij"), axis=-1)
    positions[..., 0] = displaced(positions[..., 0])
    return positions.astype(np.float32)


def test_a_plane_wave_has_its_analytic_density_where_particles_give_stripes(lattice):
    sheet, particles = np.zeros((2, CELLS, CELLS, CELLS), np.float32)
    deposit_sheet(sheet, lattice, BOX, "cic", range(SIDE))
    deposit(particles, lattice.reshape(-1, 3), BOX)
    x = (np.arange(CELLS) + 0.5) * BOX / CELLS
    expected = 1 / (1 - AMPLITUDE * np.cos(2 * np.pi * newton(lambda q: displaced(q) - x, x) / BOX))
    errors = [np.std(grid / grid.mean() / expected[:, None, None]) for grid in (sheet, particles)]
    assert sheet.sum() == pytest.approx(SIDE**3, rel=1e-4)
    assert (
        errors[0] < 0.15 and errors[1] > 2
    )  # the points' own spacing leaves a ripple of up to 9% along each axis


def test_a_halo_stays_sharp_and_shares_of_the_planes_add_up(lattice, rng):
    lattice[4:12, 4:12, 4:12] = rng.normal(16.25, 0.2, (8, 8, 8, 3))
    whole, parts = np.zeros((2, CELLS, CELLS, CELLS), np.int64)
    deposit_sheet(whole, lattice, BOX, "cic", range(SIDE))
    for planes in (range(5), range(5, SIDE)):
        deposit_sheet(parts, lattice, BOX, "cic", planes)
    np.testing.assert_array_equal(parts, whole)
    assert whole[30:35, 30:35, 30:35].sum() / whole.sum() == pytest.approx(1 / 8, rel=0.02)


def test_the_grid_is_the_same_on_any_number_of_threads(lattice, rng, monkeypatch):
    lattice += rng.normal(0, 1, lattice.shape)
    grids = np.zeros((2, CELLS, CELLS, CELLS), np.int64)
    for grid, threads in zip(grids, "13"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        deposit_sheet(grid, lattice, BOX, "cic", range(SIDE))
    np.testing.assert_array_equal(*grids)
