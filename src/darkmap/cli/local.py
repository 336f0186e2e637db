"""The commands that convert a catalogue and a snapshot."""

from pathlib import Path
from typing import Any

import click

from darkmap.cli.options import (
    COLUMNS,
    EXISTING,
    LENGTH_UNIT,
    NEW_FILE,
    REDSHIFTS,
    protect,
    tables_of,
)
from darkmap.errors import InputError
from darkmap.io.layouts import output_files


@click.command()
@click.argument("file", type=EXISTING)
@click.option("--join", type=EXISTING, help="A table that gives missing magnitudes, matched on PGC.")
@REDSHIFTS
@COLUMNS
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The ECSV file to write.")
def catalog(
    file: Path, join: Path | None, redshifts: Path | None, columns: dict[str, str], output: Path
) -> None:
    """Convert a galaxy catalogue, and show its cuts."""
    from darkmap.io.catalog import read_catalog, write_catalog
    from darkmap.io.provenance import record
    from darkmap.local.settings import Model
    from darkmap.local.survey.cuts import ALSO_USED, count_cuts, describe_cuts
    from darkmap.local.survey.footprint import require_whole_sky
    from darkmap.local.survey.observed import ObservedGalaxies
    from darkmap.local.survey.real_sky import require_real_sky

    sources = [path for path in (file, join, redshifts) if path]
    protect(tables_of(*sources), output)
    model = Model()
    table = read_catalog(file, join=join, redshifts=redshifts, mapped=columns, named=True, h=model.h)
    if offset := round(require_real_sky(table), 1):
        click.echo(f"Its moduli are {offset:+.1f} mag from those of Cosmicflows-3.")
    write_catalog(output, table, record({"columns": columns}, sources) | {"catalog": table.meta["name"]})
    for correction in table.meta["corrections"]:
        click.echo(f"Applied: {correction}")
    click.echo(f"The default cuts, at h = {model.h:g}:")
    observed = ObservedGalaxies.from_catalog(table, model.h)
    click.echo(describe_cuts(count_cuts(observed, model.targets, model.cube.side)))
    click.echo(ALSO_USED)
    try:
        require_whole_sky(
            observed, model.targets.latitude, table.meta["name"], redshifts=bool(table.meta["redshifts"])
        )
    except InputError as gap:  # a part of the sky may be converted, but not mapped
        click.echo(f"Warning: {gap}", err=True)


@click.command()
@click.argument("snapshot", type=EXISTING)
@click.option("--cells", type=click.IntRange(1), required=True, help="Cells a side.")
@click.option("--scheme", type=click.Choice(["ngp", "cic"]), default="cic", show_default=True)
@LENGTH_UNIT
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The HDF5 file to write.")
def grid(snapshot: Path, cells: int, scheme: Any, length_unit: Any, output: Path) -> None:
    """Grid the dark matter of a snapshot.

    SNAPSHOT is a file, a chunk or the folder of chunks.
    """
    from darkmap.io.provenance import record
    from darkmap.io.snapshot import open_snapshot
    from darkmap.local.boxes.gridding import assign, write_grid

    source = open_snapshot(snapshot, length_unit=length_unit)
    protect([*source.paths, *output_files(snapshot)], output)
    provenance = record({"cells": cells, "scheme": scheme, "length_unit": length_unit}, [snapshot])
    mass = assign(source, range(len(source.paths)), cells, scheme)["mass"]
    write_grid(output, mass, source, scheme, provenance)
