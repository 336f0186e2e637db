"""What else a user waits for, through the command and with its start-up, at the usual size and at ten times it."""

import json

import numpy as np
from timing import LOCAL, command_seconds, quickstart, timed

TITLE = ""
SIZES = {
    "catalogue rows": 20_000,
    "galaxies to subcubes": 100_000,
    "posterior samples": 200,
    "queried spheres": 1_000,
    "simulations in a dry run": 100,
}
VARIANTS = (
    "help",
    "dry run",
    "one figure",
    "report",
    *(f"{size * times:,} {what}" for what, size in SIZES.items() for times in (1, 10)),
)


def ours(folder, variant):
    home, rng = quickstart(folder), np.random.default_rng(0)
    local, run = home / LOCAL, ("run", "--directory", home, "--rerun-triggers", "mtime", "--quiet", "all")
    commands = {
        "help": ["--help"],
        "dry run": ["run", "--directory", folder, "--dry-run"],
        "one figure": [*run, "--force", "figure6"],
        "report": [*run, "--report", folder / "report.html"],
    }
    if variant in commands:
        return command_seconds(*commands[variant]), []
    number, what = variant.split(" ", 1)
    count, table = int(number.replace(",", "")), folder / "table.csv"
    if what == "galaxies to subcubes":
        return subcube_seconds(folder, local, count, rng), []
    if what == "catalogue rows":
        rows = rng.uniform([0, -90, 28, 0.1, 0, 10], [360, 90, 33, 0.5, 3000, 16], (count, 6))
        np.savetxt(table, rows, "%.4f", ",", header="GLON,GLAT,DM,e_DM,Vgsr,Bmag", comments="")
        command = ["catalog", table, "-o", folder / "table.ecsv"]
    elif what == "posterior samples":
        sources = ["--model", local / "models/fiducial", "--catalog", local / "catalog.ecsv"]
        command = ["predict", *sources, "--realizations", 0, "--samples", count, "-o", folder / "maps"]
    elif what == "simulations in a dry run":
        suite = {"thermal": {"simulations": count, "validation": 10, "test": 10, "jobs": count}}
        (folder / "many.yaml").write_text(
            json.dumps({"multifield": {"suites": suite, "models": {"T": {"fields": ["T"]}}}})
        )
        command = [
            "run",
            "multifield",
            "--directory",
            folder,
            "--dry-run",
            "--configfile",
            folder / "many.yaml",
        ]
    else:
        np.savetxt(table, rng.uniform(-15, 15, (count, 3)), "%.4f", ",", header="sgx,sgy,sgz", comments="")
        command = [
            "query",
            local / "maps/fiducial",
            "--table",
            table,
            "--radius",
            2,
            "-o",
            folder / "answer.csv",
        ]
    return command_seconds(*command), []


def subcube_seconds(folder, local, count, rng):
    """Time the rule's function on the training box, tiled at random so as to hold `count` galaxies."""
    from darkmap.io.store import read_arrays, write_arrays
    from darkmap.local.boxes.subcubes import choose_subcubes
    from darkmap.local.settings import Observers

    box = read_arrays(local.parent / "simulations/train/galaxies.h5")
    rows, side = (
        rng.integers(len(box["position"]), size=count),
        box["box"] * (count / len(box["position"])) ** (1 / 3),
    )
    values = {name: value[rows] if np.ndim(value) else value for name, value in box.values.items()}
    write_arrays(
        folder / "galaxies.h5",
        values | {"position": rng.uniform(0, side, (count, 3)), "box": side},
        box.provenance,
    )
    cubes = {
        "split": "test",
        "sharing": ["test"],
        "holdout": 0,
        "count": None,
        "side": 40,
        "cells": 64,
        "separation": 8,
    }
    files = {"galaxies": folder / "galaxies.h5", "output": folder / "cubes.h5", "provenance": {}}
    return timed(lambda: choose_subcubes(observers=Observers(), symmetries=48, seed=1, **cubes, **files))[0]
