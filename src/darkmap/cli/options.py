"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path

import click

from darkmap.errors import InputError
from darkmap.io.layouts import table_files

EXISTING = click.Path(exists=True, path_type=Path)
MAP_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
REDSHIFTS = click.option(
    "--redshifts", type=EXISTING, help="The catalogue's parent, which adds galaxies without a distance."
)
COLUMNS = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="QUANTITY=NAME",
    callback=lambda _, __, given: {
        quantity.strip().lower(): name.strip() for quantity, _, name in (one.partition("=") for one in given)
    },
    help="A column's meaning, with any unit or equinox, as in glat=lat or 'ra=RA [hour, B1950]'.",
)
LENGTH_UNIT = click.option(
    "--length-unit", type=click.Choice(["kpc/h", "Mpc/h", "kpc", "Mpc"]), help="If the files state none."
)
FOLDER = click.option(
    "-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder."
)
CSV_FILE = click.option(
    "-o", "--output", type=NEW_FILE, help="A CSV file to write.  [default: standard output]"
)


def protect(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    present = [path for path in outputs if path and path.exists()]
    for path in inputs:
        if path and path.exists() and (same := next(filter(path.samefile, present), None)):
            raise InputError(f"{same} is also an input, and would be overwritten. Choose another output.")


def tables_of(*paths: Path | None) -> list[Path]:
    """Return the files that reading these tables would open."""
    return [file for path in paths if path for file in table_files(path)]


def files_of_map(folder: Path) -> list[Path]:
    """Return the files that a map in this folder has, or would have."""
    from darkmap.local.maps.folder import map_files

    return [folder / name for name in map_files(folder)]
