"""`darkmap run` in an empty folder. Other cases use its results."""

import shutil

from timing import command_seconds

TITLE = "the quickstart"


def ours(folder, variant):
    shutil.rmtree(folder / "results", ignore_errors=True)
    return command_seconds("run", "--directory", folder), []
