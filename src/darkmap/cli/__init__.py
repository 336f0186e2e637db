"""The darkmap command. Each subcommand imports what it needs, so that --help is instant."""

import logging
from typing import Any

import click

from darkmap import __version__
from darkmap.cli import lensing, local, multifield, predict, query, redshifts, view, workflow
from darkmap.errors import InputError
from darkmap.runs.caches import redirect_caches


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
    redirect_caches()
    log = logging.getLogger("darkmap")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)


for module in (workflow, local, predict, query, redshifts, view, multifield, lensing):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            main.add_command(command)
