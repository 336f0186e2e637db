# From a trained network and the catalogue to the maps.

REALIZATIONS = f"{OUT}/realizations/{{job}}.h5"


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
        code=code("predict"),
    script:
        "../workflow/scripts/predict.py"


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
    threads: NETWORK_THREADS
    resources:
        mem_mb=REALIZE[0],
        runtime=REALIZE[1],
        gpu=ANY_GPU,
    params:
        h=FIDUCIAL.h,
        first=lambda w: realization_edge(w.job),
        stop=lambda w: realization_edge(int(w.job) + 1),
        sky=LOCAL.sky.plain(),
        seed=SETTINGS.seed,
        code=code("realize"),
    script:
        "../workflow/scripts/realize.py"


rule products:
    """Write the density, the flow and the sky maps."""
    input:
        prediction=rules.predict.output.output,
        realizations=lambda w: expand(
            REALIZATIONS, job=range(LOCAL.realization_jobs * (w.model == "fiducial"))
        ),
    output:
        density=f"{MAPS}/density.fits",
        flow=f"{MAPS}/flow.fits",
        columns=f"{MAPS}/sky.fits",
        summary=f"{MAPS}/summary.json",
    log:
        f"{LOGS}/products/{{model}}.log",
    localrule: True
    conda:
        CONDA
    params:
        sky=LOCAL.sky.plain(),
        code=code("products"),
    script:
        "../workflow/scripts/products.py"
