"""The command that maps a catalogue with a trained model."""

from pathlib import Path
from typing import Any

import click

from darkmap.cli.answers import write_csv
from darkmap.cli.options import COLUMNS, EXISTING, FOLDER, MAP_FOLDER, protect, tables_of
from darkmap.local import shipped

VIEWER, CHANGES = "viewer.html", "changes.csv"


@click.command()
@click.option(
    "--catalog",
    "catalogs",
    multiple=True,
    required=True,
    metavar="TABLE",
    help="Galaxies with distances: cf3, cf4, mock or a file. Repeat it to add your own distances to the first.",
)
@click.option(
    "--redshifts",
    "surveys",
    multiple=True,
    metavar="TABLE",
    help="kt2017 or another parent of the catalogue, and 2mrs or another survey in K. Repeat it to give both.",
)
@click.option(
    "--join", metavar="TABLE", help="kt2017, or a file that gives missing magnitudes, matched on PGC."
)
@COLUMNS
@click.option("--exclude", type=EXISTING, help="A table of objects whose distances the map must not use.")
@click.option("--model", type=EXISTING, help="A model's folder.  [default: the one in the package]")
@click.option(
    "--h", "h", type=click.FloatRange(0.4, 1.2), help="The catalogue's H0 / 100.  [default: the model's]"
)
@click.option(
    "--samples",
    type=click.IntRange(0),
    default=40,
    show_default=True,
    help="Of the posterior; 0 gives only the means.",
)
@click.option(
    "--realizations",
    type=click.IntRange(0),
    default=0,
    help="Of the distance errors, as in Hong et al. (2021).",
)
@click.option(
    "--seed", type=click.IntRange(0), default=1, show_default=True, help="Of the samples and realizations."
)
@click.option("--compare", type=MAP_FOLDER, help="An earlier map, against which to show what changed.")
@click.option(
    "--downloads",
    type=click.Path(file_okay=False, path_type=Path),
    default="resources",
    show_default=True,
    help="Where the public tables are kept.",
)
@FOLDER
def predict(
    model: Path | None,
    h: float | None,
    columns: dict[str, str],
    samples: int,
    realizations: int,
    seed: int,
    compare: Path | None,
    output: Path,
    **named: Any,
) -> None:
    """Map the sky, with no training.

    \b
    For example:
      darkmap predict --catalog cf3 --redshifts kt2017 --redshifts 2mrs -o sky
    """
    if realizations == 1:
        raise click.BadParameter("a deviation needs at least 2", param_hint="--realizations")
    from darkmap.local.settings import FEWEST_SAMPLES, MOST_SAMPLES

    if samples and not FEWEST_SAMPLES <= samples <= MOST_SAMPLES:
        raise click.BadParameter(f"give {FEWEST_SAMPLES} to {MOST_SAMPLES}, or 0", param_hint="--samples")
    from darkmap.io.atomic import atomic_files
    from darkmap.io.provenance import record
    from darkmap.local.maps.folder import map_files
    from darkmap.local.network.card import read_card
    from darkmap.local.outer.card import OUTER_FOLDER
    from darkmap.local.query import Map
    from darkmap.local.results.changes import changes, describe_changes
    from darkmap.local.results.headline import headline
    from darkmap.local.results.viewer import write_viewer
    from darkmap.local.survey.sources import Sources

    model, sources = model or shipped.MODEL, Sources(**named)
    card, earlier = read_card(model)[0], Map(compare) if compare else None
    names = [*map_files(output, card.levels), VIEWER, *[CHANGES] * bool(compare)]
    protect(tables_of(*sources.paths), *(output / name for name in names))
    sources.download()
    table, survey = sources.read(columns, h or card.h)
    if survey is None and (model / OUTER_FOLDER).is_dir():
        click.echo("Without a redshift survey in K, such as 2mrs, this map has no outer level.", err=True)
    from darkmap.local.maps.inference import Inference  # last, so that a bad table need not wait for Keras

    settings = {"h": h, "columns": columns, "samples": samples, "realizations": realizations, "seed": seed}
    inference = Inference(model, table, h, record(settings, [model, *sources.paths]), survey)
    with atomic_files(output, names) as draft:
        inference.write_map(draft, samples, realizations, seed)
        write_viewer(density=draft / "density.fits", output=draft / VIEWER)
        said = [headline(found := Map(draft))]
        if earlier:
            write_csv(changed := changes(earlier, found), draft / CHANGES)
            said += [describe_changes(changed), f"{output / CHANGES} has all the changes."]
    click.echo("\n".join([*said, f"Open {output / VIEWER} in a browser, or see darkmap query --help."]))
