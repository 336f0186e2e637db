"""The command that writes a map's viewer."""

from pathlib import Path

import click

from darkmap.cli.options import EXISTING, MAP_FOLDER, NEW_FILE, files_of_map, protect, tables_of


@click.command()
@click.argument("maps", type=MAP_FOLDER)
@click.option("--catalog", type=EXISTING, help="Galaxies and names to show beside those that the map lists.")
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The HTML file to write.")
def view(maps: Path, catalog: Path | None, output: Path) -> None:
    """Write a page on which to explore a map.

    It shows the map in the folder MAPS, and needs no network.
    """
    from darkmap.local.results.viewer import write_viewer

    protect([*files_of_map(maps), *tables_of(catalog)], output)
    write_viewer(density=maps / "density.fits", catalog=catalog, output=output)
