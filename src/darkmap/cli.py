"""The darkmap command. Each subcommand imports what it needs, so that --help is instant."""

import logging
import os
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from darkmap import __version__
from darkmap.errors import InputError

EXISTING = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
REDSHIFTS = click.option(
    "--redshifts", type=EXISTING, help="The catalogue's parent, which adds galaxies without a distance."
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


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Map the dark matter around the Milky Way, and infer cosmology from maps."""
    log = logging.getLogger("darkmap")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)


@main.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(args: tuple[str, ...]) -> None:
    """Run the workflow in the current folder. ARGS go to Snakemake."""
    package = Path(__file__).parent
    root = package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]
    command = [sys.executable, "-m", "snakemake", f"--snakefile={root / 'Snakefile'}"]
    # A profile or an executor brings its own limit; the login node's cores must not cap a cluster's jobs.
    if not any(
        arg.startswith(("--profile", "--executor", "-e", "-c", "--cores", "-j", "--jobs")) for arg in args
    ):
        command.append("--cores=all")
    if not Path("slurm").is_dir():
        args = tuple(
            str(root / arg) if (flag, arg) == ("--profile", "slurm") else arg
            for flag, arg in zip(("", *args), args)
        )
    os.execv(sys.executable, [*command, *args])


@main.command()
@click.argument("file", type=EXISTING)
@click.option("--join", type=EXISTING, help="A table that gives missing magnitudes, matched on PGC.")
@REDSHIFTS
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The ECSV file to write.")
def catalog(file: Path, join: Path | None, redshifts: Path | None, output: Path) -> None:
    """Convert a galaxy catalogue, and show what each cut would remove."""
    from darkmap.io.catalog import read_catalog, write_catalog
    from darkmap.io.provenance import record
    from darkmap.local.catalogs import count_cuts, describe_cuts
    from darkmap.local.settings import Model
    from darkmap.local.sightings import Sightings

    sources = [path for path in (file, join, redshifts) if path]
    _protect(sources, output)
    table = read_catalog(file, join=join, redshifts=redshifts)
    write_catalog(output, table, record({}, sources) | {"catalog": table.meta["name"]})
    model = Model()
    for correction in table.meta["corrections"]:
        click.echo(f"Applied: {correction}")
    click.echo(f"The default cuts, at h = {model.h:g}:")
    click.echo(
        describe_cuts(count_cuts(Sightings.from_catalog(table, model.h), model.targets, model.cube.side))
    )


@main.command()
@click.argument("snapshot", type=EXISTING)
@click.option("--cells", type=click.IntRange(1), required=True, help="Cells a side.")
@click.option("--scheme", type=click.Choice(["ngp", "cic"]), default="cic", show_default=True)
@LENGTH_UNIT
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The HDF5 file to write.")
def grid(snapshot: Path, cells: int, scheme: Any, length_unit: Any, output: Path) -> None:
    """Grid the dark matter of SNAPSHOT: a file, a chunk or the folder of chunks."""
    from darkmap.io.provenance import record
    from darkmap.io.snapshot import open_snapshot
    from darkmap.local.gridding import assign, write_grid

    source = open_snapshot(snapshot, length_unit=length_unit)
    _protect(source.paths, output)
    provenance = record({"cells": cells, "scheme": scheme, "length_unit": length_unit}, [snapshot])
    mass = assign(source, range(len(source.paths)), cells, scheme)["mass"]
    write_grid(output, mass, source, scheme, provenance)


@main.command()
@click.option("--model", type=EXISTING, required=True, help="A model's folder.")
@click.option("--catalog", type=EXISTING, required=True, help="A galaxy catalogue.")
@click.option(
    "--h", "h", type=click.FloatRange(0.4, 1.2), help="The catalogue's H0 / 100.  [default: the model's]"
)
@REDSHIFTS
@click.option(
    "--samples",
    type=click.IntRange(0),
    default=200,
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
    redshifts: Path | None,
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
    from darkmap.io.provenance import record
    from darkmap.local.inference import Inference
    from darkmap.local.products import write_products

    sky = Sky()
    provenance = record(
        {"h": h, "samples": samples, "realizations": realizations, "seed": seed, "sky": sky.plain()},
        filter(None, (model, catalog, redshifts)),
    )
    inference = Inference(model, catalog, h, provenance, redshifts)
    drawn = output / "samples.h5" if samples and inference.model.method.network.posterior else None
    with tempfile.TemporaryDirectory() as scratch:
        prediction, sums = Path(scratch, "prediction.h5"), Path(scratch, "sums.h5")
        inference.write_prediction(prediction)
        if realizations:
            inference.write_realizations(sums, range(realizations), sky, seed)
        if drawn:
            inference.write_samples(drawn, samples, seed)
        write_products(
            samples=drawn,
            integrals=output / "integrals.fits",
            prediction=prediction,
            realizations=[sums] if realizations else [],
            density=output / "density.fits",
            flow=output / "flow.fits",
            columns=output / "sky.fits",
            summary=output / "summary.json",
            sky=sky,
            provenance=provenance,
        )


def _coordinates(flag: str, names: str, text: str) -> Any:
    return click.option(flag, type=float, nargs=len(names.split()), multiple=True, metavar=names, help=text)


@main.command()
@click.argument("maps", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_coordinates("--at", "SGX SGY SGZ", "A supergalactic position.")
@_coordinates("--galactic", "L B DISTANCE", "A Galactic position.")
@_coordinates("--equatorial", "RA DEC DISTANCE", "An ICRS position.")
@click.option("--group", multiple=True, help="A named group, such as Virgo.")
@click.option(
    "--table", type=EXISTING, help="Positions: sgx sgy sgz; glon glat distance; or ra dec distance."
)
@_coordinates("--sight-line", "L B", "Positions along a Galactic direction.")
@click.option("--step", type=float, help="Along a sight line.  [default: a voxel]")
@click.option("--radius", type=float, help="Give the mass in spheres of this radius about the positions.")
@CSV_FILE
def query(maps: Path, radius: float | None, output: Path | None, **asked: Any) -> None:
    """Give density, velocity or mass, with intervals, from the folder MAPS.

    Angles are in degrees, lengths in Mpc/h, velocities in km/s and masses in Msun/h. Options can be
    repeated, and the rows come in the order of the options below.
    """
    if not any(value for name, value in asked.items() if name != "step"):
        raise click.UsageError("Give a position, as in --group Virgo or --galactic 284 74 12.")
    import numpy as np

    from darkmap.local import places
    from darkmap.local.intervals import describe_coverage
    from darkmap.local.query import Map

    found = Map(maps)
    positions = np.vstack(
        [
            *asked["at"],
            *(places.galactic_positions(*place) for place in asked["galactic"]),
            *(places.equatorial_positions(*place) for place in asked["equatorial"]),
            *(places.group_position(name, found.h) for name in asked["group"]),
            *([places.read_positions(asked["table"])] if asked["table"] else []),
            *(found.along(glon, glat, asked["step"]) for glon, glat in asked["sight_line"]),
        ]
    )
    answer = found.at(positions) if radius is None else found.mass(positions, radius)
    if output:
        _protect(
            [
                *(path for path in maps.iterdir() if path.suffix in (".fits", ".h5", ".json")),
                *filter(None, [asked["table"]]),
            ],
            output,
        )
    _write_csv(answer, output)
    kinds = ("voxels", "velocities") if radius is None else ("spheres", "dense_spheres")
    click.echo(
        describe_coverage(found.coverage, *kinds)
        if found.samples
        else "This map has no samples, so no intervals.",
        err=True,
    )


@main.command()
@click.argument("snapshot", type=EXISTING)
@click.option("--pixels", type=click.IntRange(1), default=256, show_default=True, help="A side.")
@LENGTH_UNIT
@FOLDER
def maps(snapshot: Path, pixels: int, length_unit: Any, output: Path) -> None:
    """Make fifteen maps of each CAMELS field that SNAPSHOT supports, as FIELD.npy."""
    from darkmap.io.provenance import record
    from darkmap.io.snapshot import open_snapshot
    from darkmap.multifield.mapping import map_snapshot

    source = open_snapshot(snapshot, length_unit=length_unit)
    fields = map_snapshot(
        source, pixels, output, record({"pixels": pixels, "length_unit": length_unit}, [snapshot])
    )
    click.echo(
        f"Wrote {', '.join(fields)} at z = {max(1 / source.frame.scale_factor - 1, 0):.2f} to {output}"
    )


@main.command()
@click.argument("maps", nargs=-1, required=True)
@click.option("--model", type=EXISTING, required=True, help="A multifield model's folder.")
@click.option(
    "--box", type=click.FloatRange(0, min_open=True), help="The maps' side in Mpc/h, to be checked."
)
@CSV_FILE
def infer(maps: tuple[str, ...], model: Path, box: float | None, output: Path | None) -> None:
    """Give parameters, their errors and a flag of distrust for each of MAPS.

    MAPS is a folder of FIELD.npy, files whose names tell their fields, or FIELD=FILE for each field.
    """
    from darkmap.multifield.inference import find_fields, infer_parameters

    files = find_fields(maps, model)
    if output:
        _protect([*files.values(), *model.iterdir()], output)
    table, remarks = infer_parameters(model, files, box)
    _write_csv(table, output)
    click.echo(remarks, err=True)


@main.command()
@click.argument("map_file", metavar="MAP", type=EXISTING)
@click.option("--scales", type=click.IntRange(1, 14), default=5, show_default=True, help="Wavelet planes.")
@click.option("--mask", type=EXISTING, help="An image that is 0 where pixels are to be left out.")
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The npy file to write.")
def starlet(map_file: Path, scales: int, mask: Path | None, output: Path) -> None:
    """Write the starlet transform of MAP, a FITS, npy or npz image. The coarse plane is last."""
    if output.suffix.lower() != ".npy":
        raise click.BadParameter("the name must end in .npy", param_hint="--output")
    from darkmap.fields.starlet import starlet_planes
    from darkmap.io.camels import write_maps
    from darkmap.io.convergence import read_convergence, read_mask

    _protect([map_file, *filter(None, [mask])], output)
    found = read_convergence(map_file)
    valid = read_mask(mask, found.image.shape) if mask else None
    planes = starlet_planes(found.finite(valid), scales, valid)
    write_maps(output, (plane[None] for plane in planes), scales + 1)


@main.command()
@click.argument("maps", nargs=-1, required=True, type=EXISTING)
@click.option("--model", type=EXISTING, required=True, help="A lensing model's folder.")
@click.option(
    "--pixel", type=click.FloatRange(0, min_open=True), help="In arcminutes, if the files do not say."
)
@click.option(
    "--redshift",
    type=float,
    multiple=True,
    help="Of each map of a line of sight in turn, if the files do not say.",
)
@click.option("--add-noise", is_flag=True, help="Add the model's shape noise to maps that have none.")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True, help="Of that noise.")
@CSV_FILE
def classify(
    maps: tuple[Path, ...],
    model: Path,
    pixel: float | None,
    redshift: tuple[float, ...],
    add_noise: bool,
    seed: int,
    output: Path | None,
) -> None:
    """Give the probability of each model of gravity for convergence MAPS.

    A line of sight has one map for each of the model's source redshifts. Give one line after another.
    """
    from darkmap.lensing.classification import TrainedClassifier

    classifier = TrainedClassifier(model)
    if output:
        _protect([*maps, *model.iterdir()], output)
    table = classifier(classifier.sight_lines(maps, pixel, redshift), seed if add_noise else None)
    _write_csv(table, output)
    click.echo(classifier.remarks(table), err=True)


def _write_csv(table: Any, output: Path | None) -> None:
    from darkmap.io.atomic import atomic

    with atomic(output) if output else nullcontext(sys.stdout) as target:
        table.to_csv(target, index=False, float_format="%.5g")


def _protect(inputs: list[Path], output: Path) -> None:
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input, and would be overwritten. Choose another output.")
