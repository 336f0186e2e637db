"""The commands of the multifield analysis."""

from pathlib import Path
from typing import Any

import click

from darkmap.cli.answers import write_csv
from darkmap.cli.options import CSV_FILE, EXISTING, FOLDER, LENGTH_UNIT, protect


@click.command()
@click.argument("snapshot", type=EXISTING)
@click.option("--pixels", type=click.IntRange(1), default=256, show_default=True, help="A side.")
@LENGTH_UNIT
@FOLDER
def maps(snapshot: Path, pixels: int, length_unit: Any, output: Path) -> None:
    """Make the CAMELS maps of a snapshot.

    Each field that SNAPSHOT supports gets fifteen maps, in FIELD.npy.
    """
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


@click.command()
@click.argument("maps", nargs=-1, required=True)
@click.option("--model", type=EXISTING, required=True, help="A multifield model's folder.")
@click.option(
    "--box", type=click.FloatRange(0, min_open=True), help="The maps' side in Mpc/h, to be checked."
)
@click.option("--combine", is_flag=True, help="Give one result for maps of one box.")
@click.option(
    "--posterior",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for each result's samples, as GetDist reads them, and its corner plot.",
)
@CSV_FILE
def infer(
    maps: tuple[str, ...],
    model: Path,
    box: float | None,
    combine: bool,
    posterior: Path | None,
    output: Path | None,
) -> None:
    """Infer cosmological parameters from maps.

    Each of MAPS gets parameters, their errors and a flag of distrust.
    MAPS is a folder of FIELD.npy, files whose names tell their fields, or FIELD=FILE for each field.
    """
    from darkmap.io.layouts import DESCRIPTION
    from darkmap.multifield.inference import chain_names, find_fields, infer_parameters
    from darkmap.multifield.map_sets import Stacks

    files = find_fields(maps, model)
    protect(
        [*files.values(), *(file.with_name(DESCRIPTION) for file in files.values()), *model.iterdir()], output
    )
    stacks = Stacks(files)
    if posterior:
        from darkmap.multifield.chains import require_free

        for root in (roots := chain_names(stacks, combine)):
            require_free(posterior / root, output)
    table, remarks = infer_parameters(model, stacks, box, combine=combine, chains=posterior)
    write_csv(table, output)
    click.echo(remarks, err=True)
    if posterior:
        click.echo(
            f'Open the samples with getdist.loadMCSamples("{posterior.absolute() / roots[0]}").', err=True
        )
