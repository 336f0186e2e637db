# The numbers of the multifield analysis.


rule multifield_metrics:
    """Gather every number in one file."""
    input:
        models=expand(ESTIMATOR, model=ESTIMATORS),
        baselines=expand(SUMMARY_SCORES, model=ESTIMATORS),
        scores=estimates(SUITE_TESTS),
    output:
        output=f"{MULTI}/metrics.json",
    log:
        f"{LOGS}/multifield/metrics.log",
    localrule: True
    conda:
        CONDA
    params:
        tests=SUITE_TESTS,
        nbody=[SUITES[model.suite].nbody for model in ESTIMATORS.values()],
        code=code("multifield/metrics"),
    script:
        "../../workflow/scripts/multifield/metrics.py"


rule multifield_table:
    """Tabulate the accuracies beside the published ones."""
    input:
        metrics=rules.multifield_metrics.output.output,
    output:
        **tabulated("accuracy", MULTI, "table"),
    log:
        f"{LOGS}/multifield/table.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("multifield/table"),
    script:
        "../../workflow/scripts/multifield/table.py"
