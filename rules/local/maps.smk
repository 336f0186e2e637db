# From a trained network and the catalogue to the maps.

REALIZATIONS = f"{OUT}/realizations/{{job}}.h5"
SAMPLES = map_of("fiducial", "samples.h5")
PRODUCTS = {"density": "density.fits", "flow": "flow.fits", "columns": "sky.fits", "summary": "summary.json"}
INTEGRALS = {"integrals": "integrals.fits"} if POSTERIOR else {}


rule predict:
    """Predict from the catalogue as published."""
    input:
        model=lambda w: network_of(w.model),
        catalog=CATALOG,
    output:
        output=f"{MAPS}/prediction.h5",
    log:
        f"{LOGS}/predict/{{model}}.log",
    conda:
        CONDA
    resources:
        mem_mb=PREDICT[0],
        runtime=PREDICT[1],
    params:
        h=of_model(lambda model: model.h),
        code=code("local/maps/predict"),
    script:
        "../../workflow/scripts/local/maps/predict.py"


if OUTER:

    use rule predict as fiducial_predict with:
        input:
            model=network_of("fiducial"),
            catalog=CATALOG,
            k_survey=OUTER_CATALOG,
        output:
            output=map_of("fiducial", "prediction.h5"),
            sight_lines=SIGHT_LINES,
        log:
            f"{LOGS}/predict/fiducial.log",
        resources:
            mem_mb=OUTER_SKY[0],
            runtime=OUTER_SKY[1],
        params:
            h=FIDUCIAL.h,
            code=code("local/maps/predict"),

    ruleorder: fiducial_predict > predict


rule sample:
    """Draw the fiducial model's posterior samples."""
    input:
        model=network_of("fiducial"),
        catalog=CATALOG,
        k_survey=OUTER_CATALOG,
    output:
        output=SAMPLES,
    log:
        f"{LOGS}/sample.log",
    priority: 5
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=SAMPLING[0],
        runtime=SAMPLING[1],
    params:
        h=FIDUCIAL.h,
        samples=LOCAL.samples,
        seed=SETTINGS.seed,
        code=code("local/maps/sample"),
    script:
        "../../workflow/scripts/local/maps/sample.py"


rule realize:
    """Redraw the distance moduli many times, and accumulate the fiducial model's maps."""
    input:
        model=network_of("fiducial"),
        catalog=CATALOG,
    output:
        output=REALIZATIONS,
    log:
        f"{LOGS}/realize/{{job}}.log",
    benchmark:
        f"{TIMINGS}/realize/{{job}}.tsv"
    priority: 5
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=REALIZE[0],
        runtime=REALIZE[1],
    params:
        h=FIDUCIAL.h,
        first=lambda w: realization_edge(w.job),
        stop=lambda w: realization_edge(int(w.job) + 1),
        sky=LOCAL.sky.plain(),
        seed=SETTINGS.seed,
        code=code("local/maps/realize"),
    script:
        "../../workflow/scripts/local/maps/realize.py"


rule products:
    """Write the density, the flow and the sky maps."""
    input:
        prediction=f"{MAPS}/prediction.h5",
    output:
        **{key: f"{MAPS}/{name}" for key, name in PRODUCTS.items()},
    log:
        f"{LOGS}/products/{{model}}.log",
    localrule: True
    conda:
        CONDA
    params:
        sky=LOCAL.sky.plain(),
        code=code("local/maps/products"),
    script:
        "../../workflow/scripts/local/maps/products.py"


use rule products as fiducial_products with:
    input:
        prediction=map_of("fiducial", "prediction.h5"),
        realizations=expand(REALIZATIONS, job=range(LOCAL.realization_jobs)),
        samples=SAMPLES if POSTERIOR else [],
        sight_lines=SIGHT_LINES,
    output:
        **{key: map_of("fiducial", name) for key, name in (PRODUCTS | INTEGRALS).items()},
        levels=LEVEL_MAPS,
        outer=OUTER_MAPS,
    log:
        f"{LOGS}/products/fiducial.log",
    localrule: False
    threads: min(SHARED_THREADS, 4)
    resources:
        mem_mb=SUMMARIES[0],
        runtime=SUMMARIES[1],


ruleorder: fiducial_products > products


rule masses:
    """Weigh the named groups, or the peaks of a mock."""
    input:
        maps=[*rules.fiducial_products.output, map_of("fiducial", "prediction.h5"), *[SAMPLES] * POSTERIOR],
        truth=TRUTH,
    output:
        output=f"{OUT}/masses.json",
    log:
        f"{LOGS}/masses.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/masses"),
    script:
        "../../workflow/scripts/local/results/masses.py"
