"""Convergence maps from light cones through the built-in boxes.

The cone is cut into shells one box deep. Each is a whole box at its own time, projected along an axis, shifted and
turned at random.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import fft

from darkmap.fields.lenses import add_lens, comoving_distance, lensing_kernel, redshift_at
from darkmap.io.atomic import atomic
from darkmap.io.convergence import write_convergence
from darkmap.io.settings import CONE_FILES
from darkmap.progress import progress
from darkmap.seeds import stream
from darkmap.simulate.dynamics import Dynamics
from darkmap.simulate.initial import linear_modes
from darkmap.simulate.nbody import START, evolve
from darkmap.simulate.settings import Cones, Physics

MESH_FACTOR = 2
EARLY_STEP = 0.06  # in the scale factor, before the furthest shell
RESOLVED = 0.7  # the share of the particles' Nyquist frequency beyond which planes are tapered to zero
OVERSAMPLING = 3


def simulate_cones(*, cones: Cones, physics: Physics, job: int, jobs: int, output: Path) -> None:
    """Write the maps of one job's share of the groups, as FITS files."""
    dynamics = dynamics_of(cones, physics)
    with atomic(output) as draft:
        draft.mkdir()
        for group in np.array_split(np.arange(cones.groups), jobs)[job].tolist():
            planes = [run_box(cones, dynamics, group, box)[0] for box in range(cones.boxes)]
            for sight, maps in enumerate(progress(trace(cones, planes, group), "sight lines", cones.sights)):
                for redshift, kappa in zip(cones.redshifts, maps):
                    name = CONE_FILES.format(box=group, sight=sight, z=redshift)
                    write_convergence(draft / name, kappa, cones.field, redshift, cones.title)


def shell_centres(cones: Cones) -> np.ndarray:
    """Return the distances of the shells, the furthest first."""
    furthest = comoving_distance(max(cones.redshifts), cones.cosmology.omega_m)
    return (np.arange(max(round(float(furthest) / cones.box), 1))[::-1] + 0.5) * cones.box


def dynamics_of(cones: Cones, physics: Physics) -> Dynamics:
    """Return the model at times that end with those of the shells, and then the present."""
    shells = 1 / (1 + redshift_at(shell_centres(cones), cones.cosmology.omega_m))
    early = np.linspace(START, shells[0], int(np.ceil((shells[0] - START) / EARLY_STEP)), endpoint=False)
    times = np.concatenate([early, shells, [1.0]])
    return Dynamics(physics, cones.cosmology, cones.box, MESH_FACTOR * cones.particles, times)


def run_box(cones: Cones, dynamics: Dynamics, group: int, box: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the modes of the mean contrast along each axis for each shell, and the positions at z = 0."""
    cells, mesh, planes = cones.particles, MESH_FACTOR * cones.particles, []
    rows, columns = np.r_[: cells // 2, -(cells // 2) : 0], np.arange(cells // 2)
    window = np.outer(np.sinc(rows / mesh), np.sinc(columns / mesh)) ** 2 * cells**3

    def source(step: int, counts: np.ndarray) -> np.ndarray:
        matter = dynamics.matter(step, counts)
        planes.append([matter.take(0, axis)[np.ix_(rows, columns)] / window for axis in range(3)])
        return dynamics.attraction(step, counts, matter)

    modes = linear_modes(dynamics.power, cells, cones.box, stream(cones.seed, "cones", group, box // 2))
    positions, momenta = dynamics.initial(-modes if box % 2 else modes)
    evolve(
        positions,
        momenta,
        cones.box,
        mesh=mesh,
        times=dynamics.times,
        omega_m=dynamics.omega_m,
        source=source,
    )
    shells = np.array(planes[-1 - len(shell_centres(cones)) : -1], np.complex64)
    shells[..., 0, 0] = 0
    return shells, positions


def trace(cones: Cones, boxes: Sequence[np.ndarray], group: int) -> Iterator[np.ndarray]:
    """Yield each line of sight, with the shape (redshifts, pixels, pixels). Its geometry is the same in every model."""
    centres, (rows, columns) = shell_centres(cones), boxes[0].shape[-2:]
    depths = centres[:, None] + cones.box * np.linspace(-0.495, 0.495, 100)
    kernel = lensing_kernel(depths.ravel(), cones.redshifts, cones.cosmology.omega_m)
    weights = (cones.box * kernel.reshape(-1, *depths.shape).mean(axis=2)).T.astype(np.float32)
    cells, down, across = OVERSAMPLING * rows, np.r_[:columns, -columns:0], np.arange(columns)
    strides = centres * np.radians(cones.field) / cones.pixels / cones.box * cells  # cells for each pixel
    interpolation = np.outer(np.sinc(down / cells), np.sinc(across / cells)) ** 2
    # Finer modes show the particles' lattice, or would be aliased by the pixels.
    reach = np.hypot(down[:, None], across) / np.minimum(columns, cells / 2 / strides)[:, None, None]
    tapers = np.sin(np.pi / 2 * np.clip((1 - reach) / (1 - RESOLVED), 0, 1)) / interpolation
    padded = np.zeros((cells, columns), np.complex64)
    for sight in range(cones.sights):
        rng = stream(cones.seed, "sight", group, sight)
        maps = np.zeros((len(cones.redshifts), cones.pixels, cones.pixels), np.float32)
        for shell, stride in enumerate(strides):
            padded[down] = boxes[int(rng.integers(len(boxes)))][shell, rng.integers(3)] * tapers[shell]
            plane = fft.irfft(fft.ifft(padded, axis=0, norm="forward"), cells, norm="forward")
            turn, mirror = rng.uniform(0, 2 * np.pi), rng.choice([-1, 1])
            axes = np.array([[np.cos(turn), np.sin(turn)], [-mirror * np.sin(turn), mirror * np.cos(turn)]])
            add_lens(maps, plane, weights[shell], rng.uniform(0, cells, 2), stride * axes)
        yield maps
