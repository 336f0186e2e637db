# Tests of the fiducial model, beyond its scores.


rule linear_power:
    """Tabulate the linear power spectrum, which is the Wiener filter's prior."""
    output:
        output=f"{OUT}/linear_power.h5",
    log:
        f"{LOGS}/linear_power.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/validation/linear_power"),
    script:
        "../../workflow/scripts/local/validation/linear_power.py"


rule baseline:
    """Fit the Wiener filter and the two regressions, and score them on the fiducial model's test cubes."""
    input:
        linear_power=rules.linear_power.output.output,
        train=split_files("fiducial", "train"),
        test=split_files("fiducial", "test"),
        survey=survey_of("fiducial"),
    output:
        linear_regression=BASELINES[plan.LINEAR_REGRESSION],
        smoothed_counts=BASELINES[plan.SMOOTHED_COUNTS],
        wiener_filter=BASELINES[plan.WIENER_FILTER],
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
        code=code("local/validation/baselines"),
    script:
        "../../workflow/scripts/local/validation/baselines.py"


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
        code=code("local/validation/null_tests"),
    script:
        "../../workflow/scripts/local/validation/null_tests.py"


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
        code=code("local/validation/cross_validation"),
    script:
        "../../workflow/scripts/local/validation/cross_validation.py"
