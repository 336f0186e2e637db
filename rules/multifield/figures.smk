# Each figure is one rule over saved data, numbered as in Villaescusa-Navarro et al. (2021).

FEATURED = next(iter(ESTIMATORS))
FEATURED_TESTS = [test for test in SUITE_TESTS if test[0] == FEATURED]
CROSS_TESTS = [test for test in SUITE_TESTS if ESTIMATORS[test[0]].fields == MULTIFIELD.featured.fields][:4]


rule multifield_figure1:
    """Draw some maps, and the first model's estimates."""
    input:
        scores=estimates(FEATURED_TESTS)[0],
        examples=EXAMPLE_MAPS.format(suite=MULTIFIELD.featured.suite),
    output:
        outputs=drawn("estimates", MULTI),
    log:
        f"{LOGS}/multifield/figures/estimates.log",
    localrule: True
    conda:
        CONDA
    params:
        field=MULTIFIELD.featured.fields[0],
        code=code("multifield/figure1"),
    script:
        "../../workflow/scripts/multifield/figure1.py"


rule multifield_figure2:
    """Draw every model's errors."""
    input:
        scores=estimates((name, model.suite) for name, model in ESTIMATORS.items()),
    output:
        outputs=drawn("residuals", MULTI),
    log:
        f"{LOGS}/multifield/figures/residuals.log",
    localrule: True
    conda:
        CONDA
    params:
        names=list(ESTIMATORS),
        code=code("multifield/figure2"),
    script:
        "../../workflow/scripts/multifield/figure2.py"


rule multifield_figure3:
    """Draw every model's accuracy."""
    input:
        metrics=rules.multifield_metrics.output.output,
    output:
        outputs=drawn("accuracy", MULTI),
    log:
        f"{LOGS}/multifield/figures/accuracy.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("multifield/figure3"),
    script:
        "../../workflow/scripts/multifield/figure3.py"


rule multifield_figure4:
    """Draw what happens on another suite."""
    input:
        scores=estimates(CROSS_TESTS),
    output:
        outputs=drawn("cross_suite", MULTI),
    log:
        f"{LOGS}/multifield/figures/cross_suite.log",
    localrule: True
    conda:
        CONDA
    params:
        tests=CROSS_TESTS,
        code=code("multifield/figure4"),
    script:
        "../../workflow/scripts/multifield/figure4.py"


rule multifield_figure5:
    """Draw one slab under different physics."""
    input:
        examples=expand(EXAMPLE_MAPS, suite=MULTIFIELD.twin_suites),
    output:
        outputs=drawn("twins", MULTI),
    log:
        f"{LOGS}/multifield/figures/twins.log",
    localrule: True
    conda:
        CONDA
    params:
        field=MULTIFIELD.featured.fields[0],
        code=code("multifield/figure5"),
    script:
        "../../workflow/scripts/multifield/figure5.py"


rule multifield_figure6:
    """Draw one slab in every field."""
    input:
        examples=EXAMPLE_MAPS.format(suite=MULTIFIELD.featured.suite),
    output:
        outputs=drawn("fields", MULTI),
    log:
        f"{LOGS}/multifield/figures/fields.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("multifield/figure6"),
    script:
        "../../workflow/scripts/multifield/figure6.py"


rule multifield_figure7:
    """Draw the first model's network."""
    input:
        model=ESTIMATOR.format(model=FEATURED),
    output:
        outputs=drawn("architecture", MULTI),
    log:
        f"{LOGS}/multifield/figures/architecture.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("multifield/figure7"),
    script:
        "../../workflow/scripts/multifield/figure7.py"


rule multifield_trust:
    """Draw the first model's coverage and its test for unlike maps."""
    input:
        scores=estimates(FEATURED_TESTS),
    output:
        outputs=drawn("trust", MULTI),
    log:
        f"{LOGS}/multifield/figures/trust.log",
    localrule: True
    conda:
        CONDA
    params:
        suites=[suite for _, suite in FEATURED_TESTS],
        field=MULTIFIELD.featured.fields[0],
        code=code("multifield/trust"),
    script:
        "../../workflow/scripts/multifield/trust.py"
