# The outer level: its catalogue, its mocks from large boxes, its model and its tests.

if MOCK:

    rule outer_mock_catalog:
        """Extend the mock catalogue through periodic copies of its box."""
        input:
            test=split_files("fiducial", "test"),
            survey=OUTER_SURVEY,
        output:
            output=OUTER_CATALOG,
        log:
            f"{LOGS}/outer/mock_catalog.log",
        localrule: True
        conda:
            CONDA
        params:
            code=code("local/outer/mock_catalog"),
        script:
            "../../workflow/scripts/local/outer/mock_catalog.py"

else:

    rule outer_catalog:
        """Join the catalogue's distances to the redshift survey in K."""
        input:
            awaited(SETTINGS.k_survey),
            catalog=CATALOG,
        output:
            output=OUTER_CATALOG,
        log:
            f"{LOGS}/outer/catalog.log",
        priority: 100
        localrule: True
        conda:
            CONDA
        params:
            source=SETTINGS.path_of(SETTINGS.k_survey),
            label=CATALOG_TITLES.get(SETTINGS.k_survey, Path(SETTINGS.k_survey).name),
            content=lambda w: table_content(SETTINGS.k_survey),
            code=code("local/outer/catalog"),
        script:
            "../../workflow/scripts/local/outer/catalog.py"


rule outer_survey:
    """Fit the luminosity function, and count the distances by direction and redshift."""
    input:
        catalog=[] if MOCK else OUTER_CATALOG,
    output:
        output=OUTER_SURVEY,
    log:
        f"{LOGS}/outer/survey.log",
    localrule: True
    conda:
        CONDA
    params:
        **LOCAL.plain("variations"),
        **OUTER.plain("survey_range"),
        code=code("local/outer/survey"),
    script:
        "../../workflow/scripts/local/outer/survey.py"


rule outer_observers:
    """Place the observers of one large box."""
    input:
        grid=lambda w: outer_files(w.cubes)[1],
    output:
        output=OUTER_OBSERVERS,
    log:
        f"{LOGS}/outer/observers_{{cubes}}.log",
    localrule: True
    conda:
        CONDA
    params:
        settings=outer_observers,
        code=code("local/outer/observers"),
    script:
        "../../workflow/scripts/local/outer/observers.py"


if not (THIS_RUN.keeps_models and Path(OUTER_MODEL).exists()):

    rule train_outer:
        """Train the outer level on mocks drawn on the fly. A rerun resumes it."""
        input:
            train=outer_files(*OUTER.train),
            validation=outer_files(OUTER.validation),
            survey=OUTER_SURVEY,
        output:
            output=directory(f"{OUT}/outer/training"),
        log:
            f"{LOGS}/outer/train.log",
        benchmark:
            f"{TIMINGS}/outer/train.tsv"
        priority: 10
        conda:
            CONDA
        threads: SHARED_THREADS
        resources:
            **gpu_resources(),
            mem_mb=TRAIN_OUTER[0],
            runtime=TRAIN_OUTER[1],
        params:
            method=OUTER.method().plain(),
            seed=SETTINGS.seed,
            code=code("local/outer/train"),
        script:
            "../../workflow/scripts/local/outer/train.py"

    rule calibrate_outer:
        """Fit the posteriors along sight lines and their covariance, and write the outer model."""
        input:
            training=f"{OUT}/outer/training",
            validation=outer_files(OUTER.validation),
        output:
            output=directory(OUTER_MODEL),
        log:
            f"{LOGS}/outer/calibrate.log",
        benchmark:
            f"{TIMINGS}/outer/calibrate.tsv"
        priority: 10
        conda:
            CONDA
        threads: SHARED_THREADS
        resources:
            mem_mb=OUTER_CALIBRATION[0],
            runtime=OUTER_CALIBRATION[1],
        params:
            seed=SETTINGS.seed,
            code=code("local/outer/calibrate"),
        script:
            "../../workflow/scripts/local/outer/calibrate.py"


rule outer_scores:
    """Score velocities and distances on test mocks, beside the linear Wiener filter."""
    input:
        model=OUTER_MODEL,
        validation=outer_files(OUTER.validation),
        test=outer_files(OUTER.test),
    output:
        output=OUTER_SCORES[0],
    log:
        f"{LOGS}/outer/scores.log",
    benchmark:
        f"{TIMINGS}/outer/scores.tsv"
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        mem_mb=OUTER_SCORING[0],
        runtime=OUTER_SCORING[1],
    params:
        code=code("local/outer/scores"),
    script:
        "../../workflow/scripts/local/outer/scores.py"


rule outer_sky:
    """Predict withheld distances and the observer's motion, and look for known clusters."""
    input:
        model=OUTER_MODEL,
        catalog=OUTER_CATALOG,
    output:
        output=OUTER_SCORES[1],
    log:
        f"{LOGS}/outer/sky.log",
    benchmark:
        f"{TIMINGS}/outer/sky.tsv"
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        mem_mb=OUTER_SKY[0],
        runtime=OUTER_SKY[1],
    params:
        seed=SETTINGS.seed,
        code=code("local/outer/sky"),
    script:
        "../../workflow/scripts/local/outer/sky.py"
