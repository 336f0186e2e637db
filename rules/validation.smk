# Tests of the fiducial model, beyond its scores.


rule baseline:
    """Fit a Wiener filter and a smoothing of the counts, and score them on the fiducial model's test cubes."""
    input:
        train=split_files("fiducial", "train"),
        test=split_files("fiducial", "test"),
        survey=survey_of("fiducial"),
    output:
        wiener=BASELINES[plan.WIENER],
        smoothed_counts=BASELINES[plan.SMOOTHED_COUNTS],
    log:
        f"{LOGS}/baseline.log",
    benchmark:
        f"{TIMINGS}/baseline.tsv"
    conda:
        CONDA
    resources:
        mem_mb=BASELINE[0],
        runtime=BASELINE[1],
    params:
        scope=FIDUCIAL.plain("cube", "targets"),
        code=code("baseline"),
    script:
        "../workflow/scripts/baseline.py"


rule nulls:
    """Score the fiducial model on shuffled velocities and a shuffled sky."""
    input:
        model=network_of("fiducial"),
        test=split_files("fiducial", "test"),
    output:
        output=NULLS,
    log:
        f"{LOGS}/nulls.log",
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=NULL_TESTS[0],
        runtime=NULL_TESTS[1],
    params:
        code=code("nulls"),
    script:
        "../workflow/scripts/nulls.py"


rule cross_validation:
    """Predict withheld distances of the catalogue from their redshifts and each map's flow."""
    input:
        models=[network_of(model) for model in plan.cross_validated(LOCAL)],
        catalog=CATALOG,
    output:
        output=f"{OUT}/cross_validation.json",
    log:
        f"{LOGS}/cross_validation.log",
    conda:
        CONDA
    resources:
        mem_mb=CROSS_VALIDATION[0],
        runtime=CROSS_VALIDATION[1],
    params:
        names=plan.cross_validated(LOCAL),
        hs=[MODELS[model].h for model in plan.cross_validated(LOCAL)],
        seed=SETTINGS.seed,
        code=code("cross_validation"),
    script:
        "../workflow/scripts/cross_validation.py"
