"""Writing a box at z = 0 as chunked HDF5 in the layout and units of IllustrisTNG."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from darkmap.io.groups import B_BAND, STARS, Subhaloes
from darkmap.io.particles import GAS, TYPES, Particles, Species
from darkmap.io.snapshot import IDS, LATTICE
from darkmap.io.store import create_hdf5
from darkmap.io.units import GADGET_MASS, MPC_IN_CM, Frame

KPC = 1e3  # in one Mpc


def write_snapshot(
    folder: Path,
    name: str,
    frame: Frame,
    positions: np.ndarray,
    velocities: np.ndarray,
    mass: float,
    chunks: int,
    origin: np.ndarray | None = None,
) -> None:
    """Write dark matter particles of equal `mass` as snap_099.K.hdf5. `origin` is their index in an initial lattice."""
    dark_matter = np.array([0, 1, 0, 0, 0, 0], np.int64)
    for chunk, rows in _split(len(positions), chunks):
        with _chunk_file(folder / f"snap_099.{chunk}.hdf5", name, frame) as file:
            file["Header"].attrs.update(
                NumFilesPerSnapshot=np.int32(chunks),
                NumPart_ThisFile=(dark_matter * (rows.stop - rows.start)).astype(np.int32),
                NumPart_Total=(dark_matter * (len(positions) % 2**32)).astype(np.uint32),
                NumPart_Total_HighWord=(dark_matter * (len(positions) >> 32)).astype(np.uint32),
                MassTable=dark_matter * mass / GADGET_MASS,
            )
            file["PartType1/Coordinates"] = positions[rows] * KPC
            file["PartType1/Velocities"] = velocities[rows]
            file[IDS] = (
                np.arange(rows.start, rows.stop, dtype=np.uint64)
                if origin is None
                else origin[rows].astype(np.uint64)
            )
            file["Header"].attrs[LATTICE] = 0 if origin is None else round(np.cbrt(len(origin)))


def write_species(
    path: Path, name: str, frame: Frame, mass: float, species: Mapping[Species, Particles]
) -> None:
    """Write one file in the layout of CAMELS. `mass` is the dark matter's; the rest is as `read_particles` gives it."""
    counts = np.zeros(6, np.uint32)
    stored = {
        "position": ("Coordinates", KPC),
        "velocity": ("Velocities", 1),
        "mass": ("Masses", 1 / GADGET_MASS),
    }
    stored |= {key: (dataset, 1) for key, dataset in GAS.items()} | {
        "density": ("Density", 1 / GADGET_MASS / KPC**3)
    }
    with _chunk_file(path, name, frame) as file:
        for kind, particles in species.items():
            counts[TYPES[kind]] = len(particles["position"])
            for key, values in particles.items() if counts[TYPES[kind]] else ():
                dataset, factor = stored[key]
                file[f"PartType{TYPES[kind]}/{dataset}"] = (values * factor).astype(np.float32)
        file["Header"].attrs.update(
            NumFilesPerSnapshot=np.int32(1),
            NumPart_ThisFile=counts,
            NumPart_Total=counts,
            MassTable=np.eye(6)[1] * mass / GADGET_MASS,
        )


def write_groups(folder: Path, name: str, subhaloes: Subhaloes, chunks: int) -> None:
    """Write fof_subhalo_tab_099.K.hdf5. Each central is followed by its satellites, and stands for its group."""
    count = len(subhaloes.mass)
    masses, magnitudes = np.zeros((count, 6), np.float32), np.full((count, 8), 1e37, np.float32)
    masses[:, 1] = (subhaloes.mass - subhaloes.stellar_mass) / GADGET_MASS
    masses[:, STARS] = subhaloes.stellar_mass / GADGET_MASS
    magnitudes[:, B_BAND] = subhaloes.magnitude
    first = np.flatnonzero(subhaloes.central).astype(np.int32)
    members = {
        "SubhaloPos": (subhaloes.position * KPC).astype(np.float32),
        "SubhaloVel": subhaloes.velocity.astype(np.float32),
        "SubhaloMass": masses.sum(axis=1),
        "SubhaloMassType": masses,
        "SubhaloStellarPhotometrics": magnitudes,
        "SubhaloFlag": subhaloes.genuine,
        "SubhaloGrNr": np.cumsum(subhaloes.central, dtype=np.int32) - 1,
    }
    groups = {
        "GroupPos": members["SubhaloPos"][first],
        "GroupVel": members["SubhaloVel"][first],
        "GroupMass": members["SubhaloMass"][first],
        "GroupFirstSub": first,
        "GroupNsubs": np.diff(first, append=count).astype(np.int32),
    }
    for (chunk, rows), (_, group_rows) in zip(_split(count, chunks), _split(len(first), chunks)):
        with _chunk_file(folder / f"fof_subhalo_tab_099.{chunk}.hdf5", name, subhaloes.frame) as file:
            file["Header"].attrs.update(
                NumFiles=np.int32(chunks),
                Ngroups_ThisFile=np.int32(group_rows.stop - group_rows.start),
                Ngroups_Total=np.int32(len(first)),
                Nsubgroups_ThisFile=np.int32(rows.stop - rows.start),
                Nsubgroups_Total=np.int32(count),
            )
            file.update({f"Subhalo/{field}": values[rows] for field, values in members.items()})
            file.update({f"Group/{field}": values[group_rows] for field, values in groups.items()})


def _split(rows: int, chunks: int) -> Iterator[tuple[int, slice]]:
    return ((chunk, slice(rows * chunk // chunks, rows * (chunk + 1) // chunks)) for chunk in range(chunks))


@contextmanager
def _chunk_file(path: Path, name: str, frame: Frame) -> Iterator[h5py.File]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with create_hdf5(path) as file:
        file.create_group("Header").attrs.update(
            SimulationName=name,
            BoxSize=frame.box * KPC,
            Time=1.0,
            Redshift=0.0,
            HubbleParam=frame.h,
            Omega0=frame.omega_m,
            OmegaLambda=1 - frame.omega_m,
            UnitLength_in_cm=MPC_IN_CM / KPC,
            UnitMass_in_g=1.989e43,
            UnitVelocity_in_cm_per_s=1e5,
        )
        yield file
