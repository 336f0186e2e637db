"""The commands of the lensing analysis."""

from pathlib import Path

import click

from darkmap.cli.answers import write_csv
from darkmap.cli.options import CSV_FILE, EXISTING, NEW_FILE, protect


@click.command()
@click.argument("map_file", metavar="MAP", type=EXISTING)
@click.option("--scales", type=click.IntRange(1, 14), default=5, show_default=True, help="Wavelet planes.")
@click.option("--mask", type=EXISTING, help="An image that is 0 where pixels are to be left out.")
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The npy file to write.")
def starlet(map_file: Path, scales: int, mask: Path | None, output: Path) -> None:
    """Write the starlet transform of an image.

    MAP is a FITS, npy or npz file. The coarse plane is last.
    """
    if output.suffix.lower() != ".npy":
        raise click.BadParameter("the name must end in .npy", param_hint="--output")
    from darkmap.fields.starlet import starlet_planes
    from darkmap.io.camels import write_maps
    from darkmap.io.convergence import read_convergence, read_mask

    protect([map_file, mask], output)
    found = read_convergence(map_file)
    valid = read_mask(mask, found.image.shape) if mask else None
    planes = starlet_planes(found.finite(valid), scales, valid)
    write_maps(output, (plane[None] for plane in planes), scales + 1)


@click.command()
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
    """Tell models of gravity apart in lensing maps.

    Each model gets a probability for the convergence MAPS.
    A line of sight has one map for each of the model's source redshifts. Give one line after another.
    """
    from darkmap.lensing.classification import TrainedClassifier

    classifier = TrainedClassifier(model)
    protect([*maps, *model.iterdir()], output)
    table = classifier(classifier.sight_lines(maps, pixel, redshift), seed if add_noise else None)
    write_csv(table, output)
    click.echo(classifier.remarks(table), err=True)
