# Each figure is one rule over saved data, numbered as in Hong et al. (2021).

SHOWN = plan.shown(LOCAL, truth=MOCK)
EXAMPLES = list(dict.fromkeys(["fiducial", *SHOWN["example"]]))
SCORED = [index for index, (model, _) in enumerate(TESTS) if model in ("fiducial", *SHOWN["performance"])]
BESIDE = {"Truth": f"{OUT}/truth/sky.fits"} if MOCK else {}
BESIDE |= {model: map_of(model, "sky.fits") for model in SHOWN["sky"]}


rule figure1:
    """Draw the fiducial network."""
    input:
        model=network_of("fiducial"),
    output:
        outputs=drawn("architecture"),
    log:
        f"{LOGS}/figures/architecture.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/figures/architecture"),
    script:
        "../../../workflow/scripts/local/results/figures/architecture.py"


rule figure2:
    """Draw the learning-rate range test."""
    input:
        scan=f"{OUT}/range_test.json",
    output:
        outputs=drawn("range_test"),
    log:
        f"{LOGS}/figures/range_test.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/figures/range_test"),
    script:
        "../../../workflow/scripts/local/results/figures/range_test.py"


rule figure3:
    """Draw the losses of each training."""
    input:
        models=NETWORKS,
    output:
        outputs=drawn("history"),
    log:
        f"{LOGS}/figures/history.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/figures/history"),
    script:
        "../../../workflow/scripts/local/results/figures/history.py"


rule figure4:
    """Draw one test cube."""
    input:
        examples=[f"{SCORE}.h5".format(model=model, test="fiducial") for model in EXAMPLES],
    output:
        outputs=drawn("example"),
    log:
        f"{LOGS}/figures/example.log",
    localrule: True
    conda:
        CONDA
    params:
        titles=EXAMPLES,
        code=code("local/results/figures/example"),
    script:
        "../../../workflow/scripts/local/results/figures/example.py"


rule figure5:
    """Draw predictions against the truth on test cubes."""
    input:
        scores=[SCORES[index] for index in SCORED],
    output:
        outputs=drawn("performance"),
    log:
        f"{LOGS}/figures/performance.log",
    localrule: True
    conda:
        CONDA
    params:
        titles=["{}, on {} mocks".format(*SCORE_LABELS[index]) for index in SCORED],
        code=code("local/results/figures/performance"),
    script:
        "../../../workflow/scripts/local/results/figures/performance.py"


rule figure6:
    """Draw supergalactic slices through the map."""
    input:
        prediction=map_of("fiducial", "prediction.h5"),
        density=map_of("fiducial", "density.fits"),
        flow=map_of("fiducial", "flow.fits"),
        truth=TRUTH,
    output:
        outputs=drawn("slices"),
    log:
        f"{LOGS}/figures/slices.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/figures/slices"),
    script:
        "../../../workflow/scripts/local/results/figures/slices.py"


rule figure7:
    """Draw the column densities of the shells."""
    input:
        prediction=map_of("fiducial", "prediction.h5"),
        columns=SKIES[0],
        beside=list(BESIDE.values()),
    output:
        outputs=drawn("sky"),
    log:
        f"{LOGS}/figures/sky.log",
    localrule: True
    conda:
        CONDA
    params:
        titles=["fiducial", *BESIDE],
        real=not MOCK,
        code=code("local/results/figures/sky"),
    script:
        "../../../workflow/scripts/local/results/figures/sky.py"


rule figure8:
    """Draw the angular covariance."""
    input:
        summary=map_of("fiducial", "summary.json"),
    output:
        outputs=drawn("covariance"),
    log:
        f"{LOGS}/figures/covariance.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/figures/covariance"),
    script:
        "../../../workflow/scripts/local/results/figures/covariance.py"


rule figure9:
    """Draw the shells' statistics over the realizations, and their systematics."""
    input:
        columns=SKIES[0],
        summary=map_of("fiducial", "summary.json"),
        others=[map_of(model, "sky.fits") for model in SHOWN["systematics"]],
    output:
        outputs=drawn("sky_statistics"),
    log:
        f"{LOGS}/figures/sky_statistics.log",
    localrule: True
    conda:
        CONDA
    params:
        titles=list(SHOWN["systematics"]),
        code=code("local/results/figures/sky_statistics"),
    script:
        "../../../workflow/scripts/local/results/figures/sky_statistics.py"
