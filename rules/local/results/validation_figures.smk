# The figures of the validation page, and of the posterior.


rule accuracy_figure:
    """Draw the fiducial model against its baselines."""
    input:
        scores=list(SAME_CUBES.values()),
        nulls=NULLS,
    output:
        outputs=drawn("accuracy"),
    log:
        f"{LOGS}/figures/accuracy.log",
    localrule: True
    conda:
        CONDA
    params:
        titles=list(SAME_CUBES),
        code=code("local/results/figures/accuracy"),
    script:
        "../../../workflow/scripts/local/results/figures/accuracy.py"


if POSTERIOR:

    rule calibration_figure:
        """Draw the coverage of the intervals, and the statistics of the samples."""
        input:
            scores=SAME_CUBES["fiducial"],
        output:
            outputs=drawn("calibration"),
        log:
            f"{LOGS}/figures/calibration.log",
        localrule: True
        conda:
            CONDA
        params:
            code=code("local/results/figures/calibration"),
        script:
            "../../../workflow/scripts/local/results/figures/calibration.py"

    rule posterior_figure:
        """Draw the map beside a posterior sample."""
        input:
            density=map_of("fiducial", "density.fits"),
            summary=map_of("fiducial", "summary.json"),
            truth=TRUTH,
        output:
            outputs=drawn("posterior"),
        log:
            f"{LOGS}/figures/posterior.log",
        localrule: True
        conda:
            CONDA
        params:
            code=code("local/results/figures/posterior"),
        script:
            "../../../workflow/scripts/local/results/figures/posterior.py"
