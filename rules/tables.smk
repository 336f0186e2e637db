# The run's numbers.

SCORES = [f"{OUT}/scores/{model}/on_{test}.json" for model, test in TESTS]
SCORE_LABELS = [[model, MODELS[test].mocks] for model, test in TESTS]
SKIES = expand(rules.products.output.columns, model=MAPPED)
NETWORKS = expand(rules.train.output.output, model=plan.trained_models(LOCAL))


rule table2:
    """Tabulate the scores on test cubes."""
    input:
        scores=[*SCORES, *rules.baseline.output],
    output:
        csv=f"{OUT}/tables/table2.csv",
        latex=f"{OUT}/tables/table2.tex",
    log:
        f"{LOGS}/table2.log",
    conda:
        CONDA
    params:
        labels=[*SCORE_LABELS, [plan.BASELINE, FIDUCIAL.mocks]],
        code=code("table2"),
    script:
        "../workflow/scripts/table2.py"


rule table3:
    """Tabulate how far each comparison model moves the sky maps."""
    input:
        fiducial=SKIES[0],
        others=SKIES[1:],
    output:
        csv=f"{OUT}/tables/table3.csv",
        latex=f"{OUT}/tables/table3.tex",
    log:
        f"{LOGS}/table3.log",
    conda:
        CONDA
    params:
        names=MAPPED[1:],
        latitude=FIDUCIAL.targets.latitude,
        code=code("table3"),
    script:
        "../workflow/scripts/table3.py"


rule metrics:
    """Gather every number in one file."""
    input:
        models=NETWORKS,
        scores=rules.table2.input.scores,
        maps=expand(rules.products.output.summary, model=MAPPED),
        skies=SKIES,
    output:
        output=f"{OUT}/metrics.json",
    log:
        f"{LOGS}/metrics.log",
    conda:
        CONDA
    params:
        labels=rules.table2.params.labels,
        code=code("metrics"),
    script:
        "../workflow/scripts/metrics.py"


TABLES = [*rules.table2.output, *rules.table3.output]
