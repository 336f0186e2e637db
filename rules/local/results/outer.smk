# The figures and the table of the outer level.


rule outer_figures:
    """Draw the outer level in slices and on the sky."""
    input:
        maps=OUTER_MAPS,
    output:
        slices=drawn("outer_slices"),
        sky=drawn("outer_sky"),
    log:
        f"{LOGS}/outer/figures.log",
    localrule: True
    conda:
        CONDA
    params:
        h=FIDUCIAL.h,
        real=not MOCK,
        code=code("local/results/figures/outer"),
    script:
        "../../../workflow/scripts/local/results/figures/outer.py"


rule outer_table:
    """Tabulate the outer level's scores on test mocks."""
    input:
        scores=OUTER_SCORES[0],
    output:
        **tabulated("outer"),
    log:
        f"{LOGS}/outer/table.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/outer_table"),
    script:
        "../../../workflow/scripts/local/results/outer_table.py"
