"""The commands that prepare and launch the workflow."""

import os
import shlex
import sys
from collections.abc import Collection
from pathlib import Path

import click

from darkmap.cli.options import (
    EXISTING,
    NEW_FILE,
)
from darkmap.errors import InputError

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
ANALYSES = ("local", "multifield", "lensing")
DATA_SETS = {path.stem.replace("config", "quickstart"): path for path in sorted(ROOT.glob("config/*.yaml"))}


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def run(args: tuple[str, ...]) -> None:
    """Run the workflow in the current folder. ARGS go to Snakemake."""
    command = [sys.executable, "-m", "snakemake", f"--snakefile={ROOT / 'Snakefile'}"]
    # A profile or an executor brings its own limit; the login node's cores must not cap a cluster's jobs.
    if not any(
        arg.startswith(("--profile", "--executor", "-e", "-c", "--cores", "-j", "--jobs")) for arg in args
    ):
        command.append("--cores=all")
    if not Path("slurm").is_dir():
        args = tuple(
            str(ROOT / arg) if (flag, arg) == ("--profile", "slurm") else arg
            for flag, arg in zip(("", *args), args)
        )
    os.execv(sys.executable, [*command, *args])


@click.command()
@click.argument("data_set", type=click.Choice(list(DATA_SETS), case_sensitive=False), default="catalog")
@click.option("-o", "--output", type=NEW_FILE, default="darkmap.yaml", show_default=True)
def init(data_set: str, output: Path) -> None:
    """Write a commented config to edit. The default is for a galaxy catalogue of your own."""
    from snakemake.common.configfile import load_configfile

    from darkmap.io.atomic import atomic

    if output.exists():
        raise InputError(f"{output} exists, and would be overwritten. Choose another name with -o.")
    with atomic(output) as draft:
        draft.write_bytes(DATA_SETS[data_set].read_bytes())
    arguments = shlex.join([_target(load_configfile(output)), "--configfile", str(output)])
    click.echo(f"Wrote {output}. Edit it, and then:\n  darkmap check {arguments}\n  darkmap run {arguments}")


@click.command()
@click.argument("words", nargs=-1, metavar="[TARGET]")
@click.option(
    "--configfile", type=EXISTING, default=DATA_SETS["quickstart"], help="By default the quickstart's."
)
@click.option("--config", "changes", multiple=True, metavar="KEY=VALUE ...", help="As for run.")
@click.option("--profile", help="Given, as slurm, if a cluster will run the jobs.")
def check(words: tuple[str, ...], configfile: Path, changes: tuple[str, ...], profile: str | None) -> None:
    """Test the settings, files, disk and GPU for a run in the current folder, and say what it will cost.

    TARGET is local, multifield or lensing. By default it is the first that the config mentions.
    """
    if not set(targets := [word for word in words if "=" not in word]) <= set(ANALYSES) or targets[1:]:
        raise click.UsageError(f"Give one target of {', '.join(ANALYSES)}.")
    from snakemake.cli import parse_config
    from snakemake.common.configfile import load_configfile
    from snakemake.exceptions import WorkflowError

    from darkmap.config import load_config
    from darkmap.planning.checks import checks
    from darkmap.settings import merge

    try:
        stated = load_configfile(configfile)
        config = load_config(
            merge(stated, parse_config([*changes, *(word for word in words if "=" in word)]))
        )
    except (WorkflowError, ValueError) as error:
        raise InputError(f"{configfile}: {error}") from error
    faults = 0
    for subject, test in checks(config, targets[0] if targets else _target(stated), cluster=bool(profile)):
        try:
            click.echo(f"ok    {subject}: {test()}")
        except InputError as error:
            click.echo(f"FAULT {subject}: {error}")
            faults += 1
    if faults:
        raise InputError(f"{faults} of the checks failed. Mend them before the run.")


def _target(keys: Collection[str]) -> str:
    return next((analysis for analysis in ANALYSES if analysis in keys), ANALYSES[0])
