"""The commands of the local map."""

from pathlib import Path
from typing import Any

import click

from darkmap.cli.options import (
    COLUMNS,
    CSV_FILE,
    EXISTING,
    FOLDER,
    LENGTH_UNIT,
    MAP_FOLDER,
    NEW_FILE,
    REDSHIFTS,
    files_of_map,
    protect,
    tables_of,
    write_csv,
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
    """Convert a galaxy catalogue, and show what each cut would remove."""
    from darkmap.io.catalog import read_catalog, write_catalog
    from darkmap.io.provenance import record
    from darkmap.local.settings import Model
    from darkmap.local.survey.cuts import count_cuts, describe_cuts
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
    """Grid the dark matter of SNAPSHOT: a file, a chunk or the folder of chunks."""
    from darkmap.io.provenance import record
    from darkmap.io.snapshot import open_snapshot
    from darkmap.local.boxes.gridding import assign, write_grid

    source = open_snapshot(snapshot, length_unit=length_unit)
    protect([*source.paths, *output_files(snapshot)], output)
    provenance = record({"cells": cells, "scheme": scheme, "length_unit": length_unit}, [snapshot])
    mass = assign(source, range(len(source.paths)), cells, scheme)["mass"]
    write_grid(output, mass, source, scheme, provenance)


@click.command()
@click.option("--model", type=EXISTING, required=True, help="A model's folder.")
@click.option("--catalog", type=EXISTING, required=True, help="A galaxy catalogue.")
@click.option(
    "--h", "h", type=click.FloatRange(0.4, 1.2), help="The catalogue's H0 / 100.  [default: the model's]"
)
@click.option(
    "--redshifts",
    "surveys",
    type=EXISTING,
    multiple=True,
    help="The catalogue's parent, or a survey in K such as 2MRS for the outer level. Repeat it to give both.",
)
@click.option("--exclude", type=EXISTING, help="A table of objects whose distances the map must not use.")
@COLUMNS
@click.option(
    "--samples",
    type=click.IntRange(0),
    default=100,
    show_default=True,
    help="Of the posterior; 0 skips them.",
)
@click.option("--realizations", type=click.IntRange(0), default=1000, show_default=True, help="0 skips them.")
@click.option(
    "--seed", type=click.IntRange(0), default=1, show_default=True, help="Of the samples and realizations."
)
@FOLDER
def predict(
    model: Path,
    catalog: Path,
    h: float | None,
    surveys: tuple[Path, ...],
    exclude: Path | None,
    columns: dict[str, str],
    samples: int,
    realizations: int,
    seed: int,
    output: Path,
) -> None:
    """Make the maps of a catalogue with a trained model."""
    if realizations == 1:
        raise click.BadParameter("a deviation needs at least 2", param_hint="--realizations")
    from darkmap.local.settings import FEWEST_SAMPLES, MOST_SAMPLES, Sky

    if samples and not FEWEST_SAMPLES <= samples <= MOST_SAMPLES:
        raise click.BadParameter(f"give {FEWEST_SAMPLES} to {MOST_SAMPLES}, or 0", param_hint="--samples")
    tables = tables_of(catalog, *surveys, exclude)
    protect(tables, *files_of_map(output))
    from darkmap.io.atomic import atomic_files
    from darkmap.io.provenance import record
    from darkmap.io.surveys import surveys_by_role
    from darkmap.local.maps.folder import LEVEL_FILE, MAP_FILES, OUTER_FILES, SIGHT_LINES, map_files
    from darkmap.local.maps.inference import Inference
    from darkmap.local.maps.products import write_products
    from darkmap.local.outer.card import OUTER_FOLDER

    sky = Sky()
    provenance = record(
        {
            "h": h,
            "columns": columns,
            "samples": samples,
            "realizations": realizations,
            "seed": seed,
            "sky": sky.plain(),
        },
        filter(None, (model, catalog, *surveys, exclude)),
    )
    parent, k_survey = (Path(name) if name else None for name in surveys_by_role(list(map(str, surveys))))
    inference = Inference(model, catalog, h, provenance, parent, columns, k_survey, exclude)
    if not k_survey and (model / OUTER_FOLDER).is_dir():
        click.echo("Without a redshift survey in K, such as 2MRS, this map has no outer level.", err=True)
    levels = inference.model.card.levels
    protect(tables, *(output / name for name in map_files(output, levels)))
    with atomic_files(output, map_files(output, levels)) as draft:
        files: dict[str, Any] = {key: draft / name for key, name in MAP_FILES.items()}
        inference.write_prediction(files["prediction"])
        if inference.outer:
            files |= {"sight_lines": draft / SIGHT_LINES, "outer": [draft / name for name in OUTER_FILES]}
            inference.outer.write_sight_lines(files["sight_lines"], inference.provenance)
        if realizations:
            files["realizations"] = [draft / "sums.h5"]
            inference.write_realizations(draft / "sums.h5", range(realizations), sky, seed)
        if samples and inference.model.method.network.posterior:
            inference.write_samples(files["samples"], samples, seed)
            files["levels"] = [draft / LEVEL_FILE.format(name) for name in levels]
        else:
            del files["samples"]
        write_products(sky=sky, provenance=provenance, **files)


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
    help="Positions: sgx sgy sgz; or glon glat, or ra dec, with distance_mpc or distance_mpch.",
)
@click.option(
    "--distance-unit",
    type=click.Choice(["Mpc", "Mpc/h"], case_sensitive=False),
    help="Of positions that state none. A table's plain distance needs it.",
)
@_coordinates("--sight-line", "L B", "Positions along a Galactic direction.")
@click.option("--step", type=float, help="Along a sight line.  [default: a voxel]")
@click.option("--radius", type=float, help="Give the mass in spheres of this radius about the positions.")
@click.option(
    "--frame",
    type=click.Choice(["galactic", "local_group", "cmb"], case_sensitive=False),
    default="galactic",
    show_default=True,
    help="Of the velocities.",
)
@CSV_FILE
def query(
    maps: Path, frame: Any, radius: float | None, distance_unit: str | None, output: Path | None, **asked: Any
) -> None:
    """Give density, velocity or mass, with intervals, from the folder MAPS.

    Angles are in degrees, lengths in Mpc/h, velocities in km/s and masses in Msun/h. Options can be
    repeated, and the rows come in the order of the options below.
    """
    if not any(value for name, value in asked.items() if name != "step"):
        raise click.UsageError("Give a position, as in --group Virgo or --galactic 284 74 12.")
    import numpy as np

    from darkmap.local import places
    from darkmap.local.query import Map

    protect([*files_of_map(maps), *tables_of(asked["table"])], output)
    found = Map(maps)
    scale = found.h if distance_unit == "Mpc" else 1
    before = [
        *(np.multiply(place, scale) for place in asked["at"]),
        *(places.galactic_positions(*place) * scale for place in asked["galactic"]),
        *(places.equatorial_positions(*place) * scale for place in asked["equatorial"]),
    ]
    positions = np.vstack(
        [
            *before,
            *map(found.group, asked["group"]),
            *([places.read_positions(asked["table"], found.h, distance_unit)] if asked["table"] else []),
            *(found.along(glon, glat, asked["step"]) for glon, glat in asked["sight_line"]),
        ]
    )
    answer = found.at(positions, frame) if radius is None else found.mass(positions, radius)
    for row, name in enumerate(asked["group"], len(before)):
        if radius is not None and np.isfinite(answer.at[row, "mass"]):
            answer.loc[row] = found.group_mass(name, radius).iloc[0]
    write_csv(answer, output)
    click.echo(found.remarks(masses=radius is not None), err=True)
