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
        csv=f"{OUT}/tables/table1.csv",
        latex=f"{OUT}/tables/table1.tex",
    log:
        f"{LOGS}/table1.log",
    localrule: True
    conda:
        CONDA
    params:
        models=LOCAL.plain()["models"],
        code=code("table1"),
    script:
        "../workflow/scripts/table1.py"


rule table2:
    """Tabulate the scores on test cubes."""
    input:
        scores=[*SCORES, f"{OUT}/scores/smoothed_counts.json"],
    output:
        csv=f"{OUT}/tables/table2.csv",
        latex=f"{OUT}/tables/table2.tex",
    log:
        f"{LOGS}/table2.log",
    localrule: True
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
    localrule: True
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
        maps=[map_of(model, "summary.json") for model in MAPPED],
        skies=SKIES,
    output:
        output=f"{OUT}/metrics.json",
    log:
        f"{LOGS}/metrics.log",
    localrule: True
    conda:
        CONDA
    params:
        labels=rules.table2.params.labels,
        code=code("metrics"),
    script:
        "../workflow/scripts/metrics.py"
