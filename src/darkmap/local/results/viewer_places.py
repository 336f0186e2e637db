"""The galaxies and named groups of the viewer, and the map's intervals where they lie."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from darkmap.errors import InputError
from darkmap.fields.cubes import gather, inward_weight
from darkmap.io.store import open_hdf5
from darkmap.local.maps.directory import MESSIER, POPULAR, find_group, plain_name
from darkmap.local.maps.folder import MAP_FILES, MapFolder
from darkmap.local.maps.landmarks import BRIGHTEST, CLUSTERS, GROUPS
from darkmap.local.maps.listing import directory
from darkmap.local.results.viewer_levels import LIMIT_STEP, MAIN, log_density, named_levels, pack
from darkmap.local.statistics.intervals import intervals
from darkmap.local.survey.observed import ObservedGalaxies

MOST_SAMPLES = 200  # so that neither time nor memory grows with a map's samples
LENGTH_STEP, ERROR_STEP = 0.001, 0.01  # Mpc/h
COLUMNS = ("pgc", "name", "group_position", "group_error")
Listing = Mapping[str, np.ndarray]


def packed_places(found: MapFolder, catalog: Path | None) -> dict[str, Any]:
    """Return the distinct places of the observer, the named groups and the galaxies, and who lies at each."""
    listed = _listing(found, catalog)
    groups = {} if found.provenance.get("mock") else _named_groups(listed, found.h)
    placed = np.isfinite(listed["group_position"]).all(axis=1)
    listed = {key: column[placed] for key, column in listed.items()}
    rows = np.vstack(
        [
            np.zeros(4),
            *(np.append(*group) for group in groups.values()),
            np.column_stack([listed["group_position"], np.nan_to_num(listed["group_error"], posinf=0)]),
        ]
    )
    # In the order of their first use, the places' numbers mostly rise by one, and so pack well.
    _, first, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    places, place_of = rows[np.sort(first)], np.argsort(np.argsort(first))[inverse]
    samples = len(found.samples["density"]) if found.samples else 0
    used = min(samples, MOST_SAMPLES)
    limits = intervals(_densities(found, places[:, :3], used)) if used else {}
    return {
        "position": [pack(column, LENGTH_STEP) for column in places.T[:3]],
        "error": pack(places[:, 3], ERROR_STEP),
        "limits": {name: pack(log_density(values), LIMIT_STEP) for name, values in limits.items()},
        "samples": [used, samples],
        "groups": dict(zip(groups, place_of[1:].tolist())),
        "galaxies": {
            "place": pack(place_of[1 + len(groups) :], 1),
            "pgc": pack(np.nan_to_num(listed["pgc"]).clip(0, 2**30), 1),
            "names": [name.decode() for name in listed["name"]],
        },
        "aliases": {name: plain_name(name) for name in (*POPULAR, *(f"M{number}" for number in MESSIER))}
        | {"Perseus-Pisces": "perseus"},
    }


def _listing(found: MapFolder, catalog: Path | None) -> Listing:
    """Return the map's galaxies and the catalogue's. One that both have stays where the map has it."""
    own = {key: found.directory[key] for key in COLUMNS if "group_error" in found.directory} or dict(
        zip(COLUMNS, (np.empty(0), np.empty(0, "S1"), np.empty((0, 3)), np.empty(0)))
    )
    if not catalog:
        return own
    from darkmap.io.catalog import read_catalog  # which a page without a catalogue need not wait for

    table = read_catalog(catalog, named=True, required=("glat", "dm", "e_dm"))
    given = directory(table, ObservedGalaxies.from_catalog(table, found.h), None)
    own_keys, given_keys = _identities(own), _identities(given)
    names = {key: name for key, name in zip(given_keys, given["name"]) if key}
    own["name"] = np.array([name or names.get(key, b"") for key, name in zip(own_keys, own["name"])], "S")
    # Galaxies without a number or a name cannot be matched, so the catalogue's take the place of the map's.
    anonymous = not all(given_keys)
    kept = np.array([bool(key) or not anonymous for key in own_keys], bool)
    known = set(filter(None, own_keys))
    added = np.array([key not in known for key in given_keys], bool)
    return {key: np.concatenate([own[key][kept], given[key][added]]) for key in COLUMNS}


def _identities(listed: Listing) -> list[str]:
    return [
        f"pgc{pgc:.0f}" if pgc > 0 else plain_name(name.decode())
        for pgc, name in zip(listed["pgc"].tolist(), listed["name"])
    ]


def _named_groups(listed: Listing, h: float) -> dict[str, tuple[np.ndarray, float]]:
    """Return what `find_group` gives for each, which is slow unless it sees only the rows that can answer."""
    keys = set(map(plain_name, GROUPS | CLUSTERS))
    namesakes = [name for name in np.unique(listed["name"]) if plain_name(name.decode()) in keys]
    rows = np.isin(listed["pgc"], list(BRIGHTEST.values())) | np.isin(
        listed["name"], np.array(namesakes, "S")
    )
    few, groups = {key: column[rows] for key, column in listed.items()}, {}
    for name in GROUPS | CLUSTERS:
        try:
            groups[name] = find_group(name, few, h)
        except InputError:  # several rows claim it
            groups[name] = find_group(name, {}, h)
    return groups


def _densities(found: MapFolder, points: np.ndarray, count: int) -> np.ndarray:
    """Return the first samples at some points, blended across levels as in a query, and 0 outside the map."""
    levels, reach = list(named_levels(found).items()), np.abs(points).max(axis=1)
    drawn, left = np.zeros((count, len(points)), np.float32), 1.0 * (reach <= levels[0][1].side / 2)
    with open_hdf5(found.folder / MAP_FILES["samples"]) as file:  # mapped samples would stay in memory
        for depth, (name, level) in reversed(list(enumerate(levels))):
            around = levels[depth - 1][1]
            inward = inward_weight(reach, level.side, around.side / len(around.density)) if depth else 1
            weight, left = left * inward, left * (1 - inward)
            rows, cubes = np.flatnonzero(weight), file["density" if name == MAIN else f"density_{name}"]
            held, weight = points[rows], weight[rows]
            for index in range(count):
                drawn[index, rows] += weight * gather(cubes[index][..., None], level.side, held)[:, 0]
    return drawn
