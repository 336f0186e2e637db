"""Print the built-in universe's P(k) over CAMB's nonlinear spectrum: universe_accuracy.py BOX PARTICLES SEED..."""

import sys

import numpy as np

from darkmap.fields.assignment import deposit
from darkmap.fields.spectra import power_spectrum
from darkmap.simulate.cosmology import matter_power
from darkmap.simulate.settings import Cosmology, Universe
from darkmap.simulate.universe import run_nbody

box, particles, *seeds = map(int, sys.argv[1:])
edges = np.array([0.05, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 1, 1.5, 2])
expected = matter_power(Cosmology(), nonlinear=True)
print("k from ", edges[:-1])
for seed in seeds:
    positions, _ = run_nbody(Universe(seed=seed, box=box, particles=particles))
    grid = np.zeros((384,) * 3, np.float32)
    deposit(grid, positions, box)
    k, power = power_spectrum(grid * (grid.size / len(positions)), box, edges, window_order=2)
    print(f"seed {seed}:", (power / expected(k)).round(2), flush=True)
