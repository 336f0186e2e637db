# Paths and look-ups of the outer level.

OUTER_SURVEY = f"{OUT}/outer/survey.json"
OUTER_OBSERVERS = f"{OUT}/outer/observers/{{cubes}}.h5"


def outer_files(*boxes):
    """Return the galaxies, the grid and the observers of each of these boxes."""
    grid = f"grid_cic_{OUTER.side / OUTER.cells}.h5"
    forms = (f"{BOX}/galaxies.h5", f"{BOX}/{grid}", OUTER_OBSERVERS)
    return [form.format(simulation=box, cubes=box) for box in boxes for form in forms]


def outer_observers(wildcards):
    counts = {OUTER.validation: OUTER.validation_cubes, OUTER.test: OUTER.test_cubes}
    return {
        "count": counts.get(wildcards.cubes, 1000),
        "split": wildcards.cubes,
        "cells": OUTER.cells,
        "seed": SETTINGS.seed,
    }
