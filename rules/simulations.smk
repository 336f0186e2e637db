# From a box to its grid, its galaxies and the observers of each split.


rule simulate:
    """Run a box of the built-in universe."""
    output:
        snapshot=directory(f"{RUN}/simulations/{{simulation}}/output/snapdir_099"),
        groups=directory(f"{RUN}/simulations/{{simulation}}/output/groups_099"),
    log:
        f"{LOGS}/simulate/{{simulation}}.log",
    benchmark:
        f"{TIMINGS}/simulate/{{simulation}}.tsv"
    conda:
        CONDA
    threads: 16
    params:
        universe=lambda w: SETTINGS.simulations[w.simulation].plain(),
        code=code("simulate"),
    script:
        "../workflow/scripts/simulate.py"


rule grid:
    """Stream a snapshot's dark matter onto one grid."""
    input:
        snapshot=lambda w: simulation_files(w.simulation)["snapshot"],
    output:
        output=f"{RUN}/simulations/{{simulation}}/grid_{{scheme}}_{{voxel}}.h5",
    log:
        f"{LOGS}/grid/{{simulation}}_{{scheme}}_{{voxel}}.log",
    benchmark:
        f"{TIMINGS}/grid/{{simulation}}_{{scheme}}_{{voxel}}.tsv"
    conda:
        CONDA
    threads: 4
    params:
        scheme="{scheme}",
        voxel="{voxel}",
        length_unit=length_unit,
        code=code("grid"),
    script:
        "../workflow/scripts/grid.py"


rule galaxies:
    """Read a box's group catalogue."""
    input:
        unpack(lambda w: simulation_files(w.simulation)),
    output:
        output=f"{RUN}/simulations/{{simulation}}/galaxies.h5",
    log:
        f"{LOGS}/galaxies/{{simulation}}.log",
    conda:
        CONDA
    params:
        length_unit=length_unit,
        code=code("galaxies"),
    script:
        "../workflow/scripts/galaxies.py"


rule subcubes:
    """Choose the observers of one split."""
    input:
        galaxies=lambda w: galaxies_of(w.model, w.split),
    output:
        output=f"{OUT}/subcubes/{{model}}/{{split}}.h5",
    log:
        f"{LOGS}/subcubes/{{model}}_{{split}}.log",
    conda:
        CONDA
    params:
        settings=subcube_settings,
        code=code("subcubes"),
    script:
        "../workflow/scripts/subcubes.py"
