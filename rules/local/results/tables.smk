# The run's numbers.

SCORES = [f"{SCORE}.json".format(model=model, test=test) for model, test in TESTS]
SCORE_LABELS = [[model, MODELS[test].mocks] for model, test in TESTS]
SKIES = [map_of(model, "sky.fits") for model in MAPPED]
NETWORKS = [network_of(model) for model in plan.trained_models(LOCAL)]


rule table1:
    """Describe the models."""
    input:
        networks=[network_of(model) for model in MODELS],
    output:
        **tabulated("table1"),
    log:
        f"{LOGS}/table1.log",
    localrule: True
    conda:
        CONDA
    params:
        models=LOCAL.plain()["models"],
        code=code("local/results/models_table"),
    script:
        "../../../workflow/scripts/local/results/models_table.py"


rule table2:
    """Tabulate the scores on test cubes."""
    input:
        scores=[*SCORES, *BASELINES.values()],
    output:
        **tabulated("table2"),
    log:
        f"{LOGS}/table2.log",
    localrule: True
    conda:
        CONDA
    params:
        labels=[*SCORE_LABELS, *([name, FIDUCIAL.mocks] for name in BASELINES)],
        code=code("local/results/performance_table"),
    script:
        "../../../workflow/scripts/local/results/performance_table.py"


rule table3:
    """Tabulate how far each comparison model moves the sky maps."""
    input:
        fiducial=SKIES[0],
        others=SKIES[1:],
    output:
        **tabulated("table3"),
    log:
        f"{LOGS}/table3.log",
    localrule: True
    conda:
        CONDA
    params:
        names=MAPPED[1:],
        latitude=FIDUCIAL.targets.latitude,
        code=code("local/results/systematics_table"),
    script:
        "../../../workflow/scripts/local/results/systematics_table.py"


rule metrics:
    """Gather every number in one file."""
    input:
        models=NETWORKS,
        scores=rules.table2.input.scores,
        maps=[map_of(model, "summary.json") for model in MAPPED],
        skies=SKIES,
        nulls=NULLS,
        cross_validation=f"{OUT}/cross_validation.json",
        masses=f"{OUT}/masses.json",
        outer=OUTER_SCORES,
    output:
        output=f"{OUT}/metrics.json",
    log:
        f"{LOGS}/metrics.log",
    localrule: True
    conda:
        CONDA
    params:
        labels=rules.table2.params.labels,
        same_cubes=list(SAME_CUBES),
        code=code("local/results/metrics"),
    script:
        "../../../workflow/scripts/local/results/metrics.py"


rule masses_table:
    """Tabulate the masses of the named groups."""
    input:
        masses=f"{OUT}/masses.json",
    output:
        **tabulated("masses"),
    log:
        f"{LOGS}/masses_table.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/masses_table"),
    script:
        "../../../workflow/scripts/local/results/masses_table.py"


rule validation_page:
    """Lay out the tests for a referee."""
    input:
        metrics=rules.metrics.output.output,
    output:
        output=f"{OUT}/validation.md",
    log:
        f"{LOGS}/validation_page.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/validation_page"),
    script:
        "../../../workflow/scripts/local/results/validation_page.py"
