"""The commands that turn redshifts into distances and peculiar velocities."""

from pathlib import Path
from typing import Any

import click

from darkmap.cli.answers import with_own_columns, write_csv
from darkmap.cli.options import COLUMNS, CSV_FILE, EXISTING, MAP_FOLDER, NEW_FILE, protect
from darkmap.io.layouts import table_files

MAPS = click.argument("maps", type=MAP_FOLDER)
TABLE = click.option(
    "--table",
    type=EXISTING,
    required=True,
    help="Objects: ra dec, or glon glat, and one of v_helio, v_cmb, v_gsr, z_helio and z_cmb.",
)


@click.command()
@MAPS
@TABLE
@COLUMNS
@click.option("--h0", type=float, help="In km/s/Mpc.  [default: that of the map's catalogue]")
@CSV_FILE
def distances(
    maps: Path, table: Path, columns: dict[str, str], h0: float | None, output: Path | None
) -> None:
    """Turn redshifts into distances.

    The map in the folder MAPS gives luminosity distances in Mpc, with intervals and any separate solutions.
    """
    model, targets = _opened(maps, table, columns, output)
    _write(model.distances(targets, h0), table, columns, output)
    origin = "as given" if h0 else "the scale of the map's catalogue"
    click.echo(
        f"Distances are for H0 = {h0 or model.hubble:.1f} km/s/Mpc, {origin}. Intervals omit its error.",
        err=True,
    )


@click.command()
@MAPS
@TABLE
@COLUMNS
@click.option("--covariance", type=NEW_FILE, help="A .npy file for the N x N covariance of v_pec.")
@CSV_FILE
def velocities(
    maps: Path, table: Path, columns: dict[str, str], covariance: Path | None, output: Path | None
) -> None:
    """Give peculiar velocities at known redshifts.

    The map in the folder MAPS gives the radial velocity of each object's halo, in km/s and in the CMB frame.
    """
    import numpy as np

    from darkmap.io.atomic import atomic

    if covariance and output and covariance.resolve() == output.resolve():
        raise click.BadParameter("it is also the table's output", param_hint="--covariance")
    model, targets = _opened(maps, table, columns, output, covariance)
    if covariance:
        matrix = model.covariance(targets)
        with atomic(covariance) as draft, draft.open("wb") as file:
            np.save(file, matrix)
    _write(model.velocities(targets), table, columns, output)


def _opened(maps: Path, table: Path, columns: dict[str, str], *outputs: Path | None) -> tuple[Any, Any]:
    from darkmap.io.targets import read_targets
    from darkmap.local.maps.folder import MapFolder, map_files
    from darkmap.local.redshifts import RedshiftModel

    protect([*(maps / name for name in map_files(maps)), *table_files(table)], *outputs)
    return RedshiftModel(MapFolder(maps)), read_targets(table, columns)


def _write(answer: Any, table: Path, columns: dict[str, str], output: Path | None) -> None:
    if "z_cosmological" in answer:  # five digits would round it by 0.3 km/s
        answer["z_cosmological"] = answer["z_cosmological"].map("{:.8f}".format, na_action="ignore")
    write_csv(with_own_columns(answer, table, columns), output)
