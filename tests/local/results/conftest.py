"""A map with every level, whose samples differ from voxel to voxel as real ones do."""

import json

import numpy as np
import pytest
from linear_map import COVERAGE, SHEAR

from darkmap.fields.cubes import voxel_positions
from darkmap.io.store import write_arrays, write_rows
from darkmap.local.maps.folder import MAP_FILES, OUTER_FILES, SIGHT_LINES
from darkmap.local.maps.landmarks import group_positions
from darkmap.local.maps.products import write_products
from darkmap.local.settings import Sky

H, CELLS = 0.75, 32
SIDES = {"_outer": 192, "": 40, "_inner": 10}
VIRGO = 1.1 * group_positions(H)["Virgo"]  # the map need not have it where it was published
HOSTILE = "</script><img src=x onerror=document.title='run'> $data"
GALAXIES = [
    (41220, "NGC4472", VIRGO),
    (41361, "NGC4486", VIRGO),
    (41000, "", VIRGO + np.array([0.5, 0, 0])),  # within Virgo's ring
    (2557, "NGC0224", group_positions(H)["M31"]),
    (46957, "NGC5128", group_positions(H)["Cen A"]),
    (42407, "NGC4594", group_positions(H)["M104"]),
    (47404, "NGC5194", (1.5, 4.4, 1.9)),  # where the inner level gives way
    (7, "UGC00007", (18.2, -3, 9)),  # and where the main one does
    (8, "Distant", (300, 0, 0)),
    (9, "Nowhere", (np.nan,) * 3),
    (np.nan, HOSTILE, (12, -12, 0)),
    (np.nan, "", (-12, -12, 0)),
]


def sample(rng, side):
    positions = voxel_positions(CELLS, side)
    peak = 300 * np.exp(-np.sum((positions - VIRGO) ** 2, axis=-1) / 8)
    web = np.exp(1.5 * np.prod(np.sin(positions * [15, 11, 8] / side + 1), axis=-1))
    return np.float32((web + peak) * rng.lognormal(0, 0.5, peak.shape))


def write_nested_map(folder, provenance, samples=19):
    rng, flow = np.random.default_rng(1), np.float32(5 * voxel_positions(16, 40) @ SHEAR)
    coverage = COVERAGE | {"68_radial_velocities": 68, "95_radial_velocities": 95}
    pgc, names, positions = zip(*GALAXIES)
    mean = {"density": sample(rng, 40), "log_density": np.zeros((CELLS,) * 3)}
    values = mean | {
        "flow": flow,
        "position": np.ones((2, 3)),
        "pgc": np.array(pgc),
        "name": np.array(names, "S"),
    }
    values |= {"group_position": np.array(positions), "group_error": np.full(len(pgc), 0.6)}
    values |= {"side": 40, "h": H, "simulation_h": 0.68, "omega_m": 0.3, "latitude": 10, "floor": 0.03}
    checks = {"mismatches": [], "coverage": coverage, "levels": {"inner": {"side": 10, "coverage": coverage}}}
    write_arrays(
        folder / "prediction.h5", values | {"conserves_mass": True, "checks": json.dumps(checks)}, provenance
    )
    facts = {
        "side": 192,
        "coverage": coverage,
        "observer": [-400, 300, -300],
        "catalog": "",
        "simulation": "",
    }
    write_arrays(folder / SIGHT_LINES, mean | {"coarse": flow, "facts": json.dumps(facts)}, provenance)
    rows = (
        {f"density{name}": sample(rng, side) for name, side in SIDES.items()}
        | {"flow": flow, "flow_outer": -2 * flow}
        for _ in range(samples)
    )
    write_rows(folder / "samples.h5", rows, samples, provenance)
    write_products(
        **{key: folder / name for key, name in MAP_FILES.items() if samples or key != "samples"},
        levels=[folder / "density_inner.fits"],
        sight_lines=folder / SIGHT_LINES,
        outer=[folder / name for name in OUTER_FILES],
        sky=Sky(nside=16),
        provenance=provenance,
    )
    return folder


@pytest.fixture(scope="session")
def hostile():
    """A galaxy's name and a catalogue's title that would run, if they were taken for markup."""
    return HOSTILE


@pytest.fixture(scope="session")
def nested_map(tmp_path_factory, provenance):
    return write_nested_map(tmp_path_factory.mktemp("nested"), provenance | {"catalog": HOSTILE})


@pytest.fixture(scope="session")
def quick_mock(tmp_path_factory, provenance):
    """The same without samples, of a mock."""
    return write_nested_map(tmp_path_factory.mktemp("quick"), provenance | {"mock": True}, samples=0)
