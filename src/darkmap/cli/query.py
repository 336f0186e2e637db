"""The command that asks a map for densities, velocities, masses and surroundings."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from darkmap.cli.answers import with_own_columns, write_csv
from darkmap.cli.options import COLUMNS, CSV_FILE, EXISTING, MAP_FOLDER, files_of_map, protect, tables_of

FEW = 3  # positions


def _coordinates(flag: str, names: str, text: str) -> Any:
    return click.option(flag, type=float, nargs=len(names.split()), multiple=True, metavar=names, help=text)


@click.command()
@click.argument("maps", type=MAP_FOLDER)
@_coordinates("--at", "SGX SGY SGZ", "A supergalactic position.")
@_coordinates("--galactic", "L B DISTANCE", "A Galactic position.")
@_coordinates("--equatorial", "RA DEC DISTANCE", "An ICRS position.")
@click.option(
    "--group",
    multiple=True,
    help="A named group such as Virgo, or any galaxy of the catalogue, such as M83 or PGC2557.",
)
@click.option(
    "--table",
    type=EXISTING,
    help="Objects with sgx sgy sgz, or with a direction and a distance or a redshift. Its columns are kept.",
)
@COLUMNS
@click.option(
    "--distance-unit",
    type=click.Choice(["Mpc", "Mpc/h"], case_sensitive=False),
    help="Of positions that state none. A table's plain distance needs it.",
)
@_coordinates("--sight-line", "L B", "Positions along a Galactic direction.")
@click.option("--step", type=float, help="Along a sight line.  [default: a voxel]")
@click.option("--radius", type=float, help="Give the mass in spheres of this radius about the positions.")
@click.option(
    "--smoothing",
    type=float,
    multiple=True,
    metavar="SCALE",
    help="Add the density smoothed by this Gaussian.",
)
@click.option(
    "--web",
    type=float,
    is_flag=False,
    flag_value=2.0,
    metavar="[SCALE]",
    help="Add the probability of void, sheet, filament and knot, at this smoothing or at 2 Mpc/h.",
)
@click.option(
    "--aperture", type=float, metavar="DEGREES", help="Add the D and J factors in a cone of this radius."
)
@click.option(
    "--frame",
    type=click.Choice(["galactic", "local_group", "cmb"], case_sensitive=False),
    default="galactic",
    show_default=True,
    help="Of the velocities.",
)
@CSV_FILE
def query(
    maps: Path,
    frame: Any,
    radius: float | None,
    smoothing: tuple[float, ...],
    web: float | None,
    aperture: float | None,
    columns: dict[str, str],
    distance_unit: str | None,
    step: float | None,
    output: Path | None,
    **asked: Any,
) -> None:
    """Give densities, velocities or masses from a map.

    The answers come from the folder MAPS, with intervals. Angles are in degrees, lengths in Mpc/h, velocities in km/s
    and masses in Msun/h. Positions can be repeated, and the rows come in the order of the options below.
    """
    if not any(asked.values()):
        raise click.UsageError("Give a position, as in --group Virgo or --galactic 284 74 12.")
    few = not (asked["table"] or asked["sight_line"]) and sum(map(len, filter(None, asked.values()))) <= FEW
    if few and not (smoothing or web or aperture) and "numba" not in sys.modules:
        os.environ.setdefault(
            "NUMBA_DISABLE_JIT", "1"
        )  # plain Python has answered before numba would have started
    import numpy as np
    import pandas as pd

    from darkmap.local import places
    from darkmap.local.environment import Environment
    from darkmap.local.query import Map

    protect([*files_of_map(maps), *tables_of(table := asked["table"])], output)
    found, environment = Map(maps), Environment(tuple(dict.fromkeys(smoothing)), web, aperture)
    scale = found.h if distance_unit == "Mpc" else 1
    before = [
        *(np.multiply(place, scale) for place in asked["at"]),
        *(places.galactic_positions(*place) * scale for place in asked["galactic"]),
        *(places.equatorial_positions(*place) * scale for place in asked["equatorial"]),
    ]
    listed, targets = (
        places.read_objects(table, columns, found.h, distance_unit) if table else (np.empty((0, 3)), None)
    )
    lines = (found.along(glon, glat, step) for glon, glat in asked["sight_line"])
    positions, first = (
        np.vstack([*before, *map(found.group, asked["group"]), listed, *lines]),
        len(before) + len(asked["group"]),
    )

    rows, parts, unplaced = np.arange(len(positions)), [], np.flatnonzero(np.isnan(listed).any(axis=1))
    # Among rows with distances, those that the map cannot place by a redshift stay blank.
    if targets is not None and (len(unplaced) == len(listed) or (found.outer and radius is None)):
        if radius is not None:
            raise click.UsageError("--radius needs distances. For objects with redshifts, use --smoothing.")
        parts.append(
            found.at_redshifts(targets.iloc[unplaced], frame, environment).set_axis(first + unplaced)
        )
        rows = np.delete(rows, first + unplaced)
    if radius is None and (
        not parts or (np.abs(positions[rows]).max(axis=1) <= found.nested[0].side / 2).any()
    ):
        parts.append(found.at(positions[rows], frame, environment).set_axis(rows))
    elif radius is not None:
        parts.append(masses := found.mass(positions, radius))
        for row, name in enumerate(asked["group"], len(before)):
            if np.isfinite(masses.at[row, "mass"]):
                masses.loc[row] = found.group_mass(name, radius).iloc[0]
        if environment:
            around = found.at(positions, frame, environment)
            parts = [masses.join(around[around.columns.difference(masses.columns, sort=False)])]
    answer = pd.concat(parts).reindex(range(len(positions)))
    write_csv(with_own_columns(answer, table, columns, first) if table else answer, output)
    click.echo(found.remarks(masses=radius is not None), err=True)
