# From a box to its grid, its galaxies and the observers of each split.

GRID_PARTS = f"{BOX}/parts/{{scheme}}_{{voxel}}_{{job}}.h5"


rule simulate:
    """Run a box of the built-in universe."""
    output:
        snapshot=directory(f"{BOX}/output/snapdir_099"),
        groups=directory(f"{BOX}/output/groups_099"),
    log:
        f"{LOGS}/simulate/{{simulation}}.log",
    benchmark:
        f"{TIMINGS}/simulate/{{simulation}}.tsv"
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        mem_mb=SIMULATE[0],
        runtime=SIMULATE[1],
    params:
        universe=of_box(lambda box: box.plain(*Universe.model_fields)),
        code=code("local/boxes/simulate"),
    script:
        "../../workflow/scripts/local/boxes/simulate.py"


rule inspect:
    """Check every header of a box's snapshot and group catalogue."""
    input:
        box_inputs,
    output:
        output=f"{BOX}/manifest.json",
    log:
        f"{LOGS}/inspect/{{simulation}}.log",
    localrule: True
    conda:
        CONDA
    params:
        settings=lambda w: box_files(w) | SETTINGS.simulations[w.simulation].plain("length_unit", "label"),
        content=box_content,
        code=code("local/boxes/inspect_box"),
    script:
        "../../workflow/scripts/local/boxes/inspect_box.py"


rule grid_part:
    """Stream a share of a snapshot's chunks onto the grid."""
    input:
        manifest=f"{BOX}/manifest.json",
    output:
        output=temp(GRID_PARTS),
    log:
        f"{LOGS}/grid/{{simulation}}_{{scheme}}_{{voxel}}_{{job}}.log",
    benchmark:
        f"{TIMINGS}/grid/{{simulation}}_{{scheme}}_{{voxel}}_{{job}}.tsv"
    conda:
        CONDA
    threads: min(SHARED_THREADS, 4)
    resources:
        mem_mb=GRID_PART[0],
        runtime=GRID_PART[1],
    params:
        scheme="{scheme}",
        voxel="{voxel}",
        job="{job}",
        jobs=of_box(lambda box: box.grid_jobs),
        code=code("local/boxes/grid_part"),
    script:
        "../../workflow/scripts/local/boxes/grid_part.py"


rule grid:
    """Add the shares into one grid for the box."""
    input:
        manifest=f"{BOX}/manifest.json",
        parts=of_box(lambda box: expand(GRID_PARTS, job=range(box.grid_jobs), allow_missing=True)),
    output:
        output=f"{BOX}/grid_{{scheme}}_{{voxel}}.h5",
    log:
        f"{LOGS}/grid/{{simulation}}_{{scheme}}_{{voxel}}.log",
    conda:
        CONDA
    resources:
        mem_mb=GRID[0],
        runtime=GRID[1],
    params:
        scheme="{scheme}",
        code=code("local/boxes/grid"),
    script:
        "../../workflow/scripts/local/boxes/grid.py"


rule galaxies:
    """Read a box's galaxies, and match their number density if asked."""
    input:
        manifest=f"{BOX}/manifest.json",
        reference=of_box(
            lambda box: f"{BOX}/galaxies.h5".format(simulation=box.match.reference) if box.match else []
        ),
    output:
        output=f"{BOX}/galaxies.h5",
    log:
        f"{LOGS}/galaxies/{{simulation}}.log",
    conda:
        CONDA
    resources:
        mem_mb=GALAXIES[0],
        runtime=GALAXIES[1],
    params:
        settings=of_box(lambda box: box.plain("match")),
        code=code("local/boxes/galaxies"),
    script:
        "../../workflow/scripts/local/boxes/galaxies.py"


rule subcubes:
    """Choose the observers of one split."""
    input:
        galaxies=lambda w: split_files(w.model, w.split)[0],
    output:
        output=f"{OUT}/subcubes/{{model}}/{{split}}.h5",
    log:
        f"{LOGS}/subcubes/{{model}}_{{split}}.log",
    localrule: True
    conda:
        CONDA
    params:
        settings=subcube_settings,
        code=code("local/boxes/subcubes"),
    script:
        "../../workflow/scripts/local/boxes/subcubes.py"


use rule subcubes as more_subcubes with:
    input:
        galaxies=f"{BOX}/galaxies.h5",
    output:
        output=f"{OUT}/subcubes/{{model}}/more/{{simulation}}.h5",
    log:
        f"{LOGS}/subcubes/{{model}}_more_{{simulation}}.log",
