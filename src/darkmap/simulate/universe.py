"""One built-in box, from initial conditions to files in the TNG layout."""

import logging
from pathlib import Path

import numpy as np

from darkmap.fields.gravity import CRITICAL_DENSITY
from darkmap.io.atomic import atomic
from darkmap.io.tng_writer import write_groups, write_snapshot
from darkmap.io.units import Frame
from darkmap.seeds import stream
from darkmap.simulate.cosmology import matter_power
from darkmap.simulate.galaxies import populate
from darkmap.simulate.haloes import friends_of_friends
from darkmap.simulate.initial import linear_modes
from darkmap.simulate.nbody import run_to_present
from darkmap.simulate.settings import Universe

LINKING_LENGTH = 0.2  # in particle spacings
SMALLEST_HALO = 12  # particles

log = logging.getLogger(__name__)


def run_nbody(universe: Universe) -> tuple[np.ndarray, np.ndarray]:
    """Return the particles' positions and velocities at z = 0."""
    cosmology, box = universe.cosmology, universe.box
    modes = linear_modes(matter_power(cosmology), universe.particles, box, stream(universe.seed, "phases"))
    return run_to_present(
        modes, box, universe.particles * universe.mesh_factor, universe.steps, cosmology.omega_m
    )


def simulate(*, universe: Universe, snapshot: Path, groups: Path) -> None:
    """Run a box, and write its particles and galaxies into two folders."""
    positions, velocities = run_nbody(universe)
    spacing = universe.box / universe.particles
    halo = friends_of_friends(positions, universe.box, LINKING_LENGTH * spacing, minimum=SMALLEST_HALO)
    order = np.argsort(halo.view(np.uint32), kind="stable")  # unsigned, so that -1 comes last
    positions, velocities, halo = positions[order], velocities[order], halo[order]

    cosmology = universe.cosmology
    frame = Frame(universe.box, 1.0, 1.0, cosmology.h, cosmology.omega_m)
    mass = CRITICAL_DENSITY * cosmology.omega_m * spacing**3
    rng = stream(universe.seed, "galaxies")
    subhaloes = populate(positions, velocities, halo, frame, mass, universe.galaxies, rng)
    log.info("%d haloes and %d galaxies", halo.max() + 1, len(subhaloes.mass))

    name = f"darkmap built-in universe ({universe.box:g} Mpc/h, {universe.particles}^3 particles, seed {universe.seed})"
    with atomic(snapshot) as particle_draft, atomic(groups) as group_draft:
        write_snapshot(particle_draft, name, frame, positions, velocities, mass, universe.chunks)
        write_groups(group_draft, name, subhaloes, universe.chunks)
