"""The memory in MB and the time in minutes that a built-in box asks for."""

from darkmap.costs import PYTHON_MB, START_MINUTES, Cost
from darkmap.simulate.settings import Universe


def simulation(universe: Universe) -> Cost:
    """Run a built-in box."""
    particles, mesh = universe.particles**3, (universe.particles * universe.mesh_factor) ** 3
    return PYTHON_MB + (100 * particles + 14 * mesh) / 1e6, START_MINUTES + universe.steps * mesh / 2e7 / 60
