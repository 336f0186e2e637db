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
        code=code("multifield/figures/estimates"),
    script:
        "../../workflow/scripts/multifield/figures/estimates.py"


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
        code=code("multifield/figures/residuals"),
    script:
        "../../workflow/scripts/multifield/figures/residuals.py"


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
        code=code("multifield/figures/accuracy"),
    script:
        "../../workflow/scripts/multifield/figures/accuracy.py"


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
        code=code("multifield/figures/cross_suite"),
    script:
        "../../workflow/scripts/multifield/figures/cross_suite.py"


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
        code=code("multifield/figures/twins"),
    script:
        "../../workflow/scripts/multifield/figures/twins.py"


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
        code=code("multifield/figures/fields"),
    script:
        "../../workflow/scripts/multifield/figures/fields.py"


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
        code=code("multifield/figures/architecture"),
    script:
        "../../workflow/scripts/multifield/figures/architecture.py"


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
        code=code("multifield/figures/trust"),
    script:
        "../../workflow/scripts/multifield/figures/trust.py"


rule multifield_posterior:
    """Draw a corner plot of the first model, and its joint coverage."""
    input:
        scores=estimates(FEATURED_TESTS),
    output:
        outputs=drawn("posterior", MULTI),
    log:
        f"{LOGS}/multifield/figures/posterior.log",
    localrule: True
    conda:
        CONDA
    params:
        suites=[suite for _, suite in FEATURED_TESTS],
        code=code("multifield/figures/posterior"),
    script:
        "../../workflow/scripts/multifield/figures/posterior.py"
