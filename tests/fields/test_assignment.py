from itertools import product

import numpy as np
import pytest

from darkmap.fields.assignment import FIXED_POINT, deposit


def literal_cic(positions, masses, box, cells):
    grid = np.zeros((cells,) * 3)
    scaled = positions * cells / box - 0.5
    for corner in product((0, 1), repeat=3):
        index = np.floor(scaled).astype(int) + corner
        np.add.at(grid, tuple((index % cells).T), masses * np.prod(1 - np.abs(scaled - index), axis=1))
    return grid


@pytest.mark.parametrize("cells", [1, 2, 7, 16])
def test_cic_equals_the_definition(rng, cells):
    positions, masses = rng.uniform(-3, 13, (2000, 3)), rng.uniform(0.5, 2, 2000)
    grid = np.zeros((cells,) * 3, np.int64)
    deposit(grid, positions, 10, masses=masses)
    np.testing.assert_allclose(
        grid / FIXED_POINT, literal_cic(positions, masses, 10, cells), rtol=1e-6, atol=1e-6
    )


def test_many_blocks_and_batches_equal_the_definition(rng, monkeypatch):
    monkeypatch.setattr("darkmap.fields.assignment.BLOCK_ROWS", 7)
    positions, masses = rng.uniform(0, 10, (1000, 3)), rng.uniform(0.5, 2, 1000)
    deposit(grid := np.zeros((5,) * 3), positions, 10, masses=masses)
    np.testing.assert_allclose(grid, literal_cic(positions, masses, 10, 5), rtol=1e-6)


@pytest.mark.parametrize("cells", [3, 49, 100])
def test_a_lattice_on_the_corners_puts_one_particle_in_each_cell(cells):
    positions = np.indices((cells,) * 3, float).reshape(3, -1).T - cells
    deposit(grid := np.zeros((cells,) * 3), positions, cells, scheme="ngp")
    assert (grid == 1).all()


def test_ngp_equals_a_histogram(rng):
    positions = rng.uniform(0, 10, (5000, 3))
    grid = np.zeros((9,) * 3)
    deposit(grid, positions, 10, scheme="ngp")
    np.testing.assert_array_equal(grid, np.histogramdd(positions, 9, [(0, 10)] * 3)[0])


def test_a_particle_on_the_far_face_wraps():
    grid = np.zeros((4,) * 3)
    deposit(grid, np.float32([[75000, 0, 74999]]), 75000, scheme="ngp")
    assert grid[0, 0, 3] == 1


@pytest.mark.parametrize("scheme", ["ngp", "cic"])
def test_threads_and_order_change_no_bit(rng, monkeypatch, scheme):
    positions = np.concatenate([rng.normal(0.1, 0.3, (3000, 3)), rng.uniform(0, 10, (500, 3))])
    grids = np.zeros((3, 12, 12, 12), np.int64)
    for grid, threads in zip(grids, (1, 3, 16)):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        for part in np.array_split(rng.permutation(positions), threads):
            deposit(grid, part, 10, scheme=scheme)
    assert (grids == grids[0]).all()


@pytest.mark.parametrize("cells", [49, 64, 103])
def test_a_particle_on_the_far_face_is_in_the_first_cell(cells):
    deposit(grid := np.zeros((cells,) * 3, np.float32), np.full((1, 3), float(cells)), cells, scheme="ngp")
    assert grid[0, 0, 0] == 1
