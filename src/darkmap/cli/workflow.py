"""The commands that prepare and launch the workflow."""

import argparse
import logging
import os
import re
import shlex
from collections.abc import Collection
from pathlib import Path

import click

from darkmap.cli.options import EXISTING, NEW_FILE
from darkmap.errors import InputError
from darkmap.runs.terminal import BRIEF

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]
ANALYSES = ("local", "multifield", "lensing")
DATA_SETS = {path.stem.replace("config", "quickstart"): path for path in sorted(ROOT.glob("config/*.yaml"))}


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False, options_metavar="")
@click.argument("args", nargs=-1, type=click.UNPROCESSED, metavar="[TARGET]... [OPTIONS]")
def run(args: tuple[str, ...]) -> None:
    """Simulate, train, map and validate.

    The workflow runs in the current folder, and writes to results/NAME. A second call makes only what has changed. To
    map the sky with no training, use darkmap predict.

    \b
    Targets:
      local                the dark matter around the Milky Way (the default)
      viewer               only its map and viewer
      figure1 to figure9   one figure of Hong et al. (2021)
      table1 to table3     one table
      archive              what a referee needs
      multifield           cosmological parameters from maps of many fields
      lensing              models of gravity from convergence maps
      FILE                 any file under results/

    \b
    Options:
      --configfile FILE    a run's settings, as darkmap init writes them
      --config KEY=VALUE   changes, as in name=cf3 catalog=cf3. Give it last
      --dry-run            list the jobs, and run none
      --cores N            the default is all
      --profile slurm      send the jobs to a cluster
      --report FILE.html   gather a finished run's figures and tables
      --full-output        show all that Snakemake and the jobs print
      --snakemake-help     list Snakemake's other options, which all work here
    """
    if {"-h", "--help"} & set(args):
        click.echo(click.get_current_context().get_help())
        return
    parser = argparse.ArgumentParser("darkmap run", add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", action="append")
    parser.add_argument("--full-output", action="store_true")
    parser.add_argument("--snakemake-help", action="store_true")
    known, others = parser.parse_known_args(args)
    profiles = [
        name for name in known.profile or [os.environ.get("SNAKEMAKE_PROFILE")] if name and name != "none"
    ]
    options = [f"--profile={_profile(name)}" for name in profiles or known.profile or ()]
    # A profile or an executor brings its own limit; the login node's cores must not cap a cluster's jobs.
    if not profiles and not any(re.match(r"--(executor|cores|jobs)|-[a-z]*[ecj]", arg) for arg in others):
        options.append("--cores=all")
    options += ["--help"] * known.snakemake_help
    if not known.full_output and not {"--verbose", "--printshellcmds", "-p"} & set(others):
        os.environ[BRIEF] = "1"
        # Snakemake prints its banner before it reads the Snakefile, which sets up the rest.
        logging.getLogger("snakemake.logging").addFilter(
            lambda record: getattr(record, "event", "") != "workflow_started"
        )
    from snakemake import cli

    cli.main([*options, f"--snakefile={ROOT / 'Snakefile'}", *others])


def _profile(name: str) -> str:
    """Return the packaged profile for slurm, unless the user has one of that name."""
    from snakemake.cli import get_profile_dir

    return str(ROOT / "slurm") if Path(name) == Path("slurm") and not get_profile_dir("slurm") else name


@click.command()
@click.argument("data_set", type=click.Choice(list(DATA_SETS), case_sensitive=False), default="catalog")
@click.option("-o", "--output", type=NEW_FILE, default="darkmap.yaml", show_default=True)
def init(data_set: str, output: Path) -> None:
    """Write a commented config to edit.

    The default is for a galaxy catalogue of your own.
    """
    from darkmap.io.atomic import atomic
    from darkmap.runs.stated import read_settings

    if output.exists():
        raise InputError(f"{output} exists, and would be overwritten. Choose another name with -o.")
    with atomic(output) as draft:
        draft.write_bytes(DATA_SETS[data_set].read_bytes())
    arguments = shlex.join([_target(read_settings(output)), "--configfile", str(output)])
    click.echo(f"Wrote {output}. Edit it, and then:\n  darkmap check {arguments}\n  darkmap run {arguments}")


@click.command()
@click.argument("words", nargs=-1, metavar="[TARGET]")
@click.option(
    "--configfile", type=EXISTING, help="By default the named run's settings, or else the quickstart's."
)
@click.option("--config", "changes", multiple=True, metavar="KEY=VALUE ...", help="As for run.")
@click.option(
    "--profile", envvar="SNAKEMAKE_PROFILE", help="Given, as slurm, if a cluster will run the jobs."
)
def check(
    words: tuple[str, ...], configfile: Path | None, changes: tuple[str, ...], profile: str | None
) -> None:
    """Test a run before it starts, and give its cost.

    This tests the settings, files, disk and GPU for a run in the current folder.
    TARGET is local, multifield or lensing. By default it is the first that the config mentions.
    """
    if not set(targets := [word for word in words if "=" not in word]) <= set(ANALYSES) or targets[1:]:
        raise click.UsageError(f"Give one target of {', '.join(ANALYSES)}.")
    from darkmap.planning.checks import checks
    from darkmap.runs.run import Run

    planned = Run(
        ROOT, [configfile] if configfile else [], [*changes, *(word for word in words if "=" in word)]
    )
    for remark in planned.remarks:
        click.echo(remark)
    target = targets[0] if targets else "local" if planned.from_quickstart else _target(planned.stated)
    faults = 0
    for subject, test in checks(planned.config, target, cluster=profile not in (None, "none")):
        try:
            click.echo(f"ok    {subject}: {test()}")
        except InputError as error:
            click.echo(f"FAULT {subject}: {error}")
            faults += 1
    if faults:
        raise InputError(f"{faults} of the checks failed. Mend them before the run.")


def _target(keys: Collection[str]) -> str:
    return next((analysis for analysis in ANALYSES if analysis in keys), ANALYSES[0])
