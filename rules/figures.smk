# Each figure is one rule over saved data.

FIDUCIAL_MAPS = MAPS.format(model="fiducial")
# Beside a mock's sky stands its truth, and beside the real sky the last comparison model.
BESIDE = {"Truth": f"{OUT}/truth/sky.fits"} if MOCK else dict(zip(MAPPED[1:][-1:], SKIES[-1:]))


rule slices_figure:
    """Draw supergalactic slices through a model's map."""
    input:
        prediction=rules.predict.output.output,
        flow=rules.products.output.flow,
        truth=TRUTH,
    output:
        outputs=drawn("slices_{model}"),
    log:
        f"{LOGS}/figures/slices_{{model}}.log",
    conda:
        CONDA
    params:
        code=code("figures/slices"),
    script:
        "../workflow/scripts/figures/slices.py"


rule sky_figure:
    """Draw the column densities of the shells."""
    input:
        prediction=f"{FIDUCIAL_MAPS}/prediction.h5",
        columns=SKIES[0],
        beside=list(BESIDE.values()),
    output:
        outputs=drawn("sky"),
    log:
        f"{LOGS}/figures/sky.log",
    conda:
        CONDA
    params:
        titles=["fiducial", *BESIDE],
        real=not MOCK,
        code=code("figures/sky"),
    script:
        "../workflow/scripts/figures/sky.py"


rule sky_statistics_figure:
    """Draw the shells' statistics over the realizations."""
    input:
        columns=SKIES[0],
        summary=f"{FIDUCIAL_MAPS}/summary.json",
    output:
        outputs=drawn("sky_statistics"),
    log:
        f"{LOGS}/figures/sky_statistics.log",
    conda:
        CONDA
    params:
        code=code("figures/sky_statistics"),
    script:
        "../workflow/scripts/figures/sky_statistics.py"


rule covariance_figure:
    """Draw the angular covariance."""
    input:
        summary=f"{FIDUCIAL_MAPS}/summary.json",
    output:
        outputs=drawn("covariance"),
    log:
        f"{LOGS}/figures/covariance.log",
    conda:
        CONDA
    params:
        code=code("figures/covariance"),
    script:
        "../workflow/scripts/figures/covariance.py"


rule history_figure:
    """Draw the losses of each training."""
    input:
        models=NETWORKS,
    output:
        outputs=drawn("history"),
    log:
        f"{LOGS}/figures/history.log",
    conda:
        CONDA
    params:
        code=code("figures/history"),
    script:
        "../workflow/scripts/figures/history.py"


rule performance_figure:
    """Draw predictions against the truth on test cubes."""
    input:
        scores=SCORES,
    output:
        outputs=drawn("performance"),
    log:
        f"{LOGS}/figures/performance.log",
    conda:
        CONDA
    params:
        titles=[f"{model}, on {mocks} mocks" for model, mocks in SCORE_LABELS],
        code=code("figures/performance"),
    script:
        "../workflow/scripts/figures/performance.py"


FIGURES = [
    drawn(name)
    for name in ("slices_fiducial", "sky", "sky_statistics", "covariance", "history", "performance")
]
