# From simulations or files to reduced maps.

from darkmap.lensing import costs as lensing_costs

CONE_RUNS = asks(lambda w, input: lensing_costs.simulation(KAPPA))
MAP_LISTING = asks(lambda w, input: (2000, 60))
MAP_REDUCTION = asks(lambda w, input: lensing_costs.reduction(LENSING, input.listing))

if FROM_CUBES:

    rule lensing_download:
        """Fetch the authors' cubes of one noise level, on the login node."""
        output:
            receipt=CUBE_RECEIPT,
        log:
            f"{SETTINGS.downloads}/mgcnn/{{folder}}.log",
        localrule: True
        conda:
            CONDA
        script:
            "../../workflow/scripts/lensing/download.py"


if isinstance(KAPPA, BuiltInMaps):

    rule lensing_simulate:
        """Run a share of one model's boxes, and write the maps of light cones through them."""
        output:
            output=directory(CONE_SHARE),
        log:
            f"{LOGS}/lensing/simulate/{{model}}_{{job}}.log",
        benchmark:
            f"{TIMINGS}/lensing/simulate/{{model}}_{{job}}.tsv"
        conda:
            CONDA
        threads: 1 if KAPPA.particles <= 128 else 8
        resources:
            mem_mb=CONE_RUNS[0],
            runtime=CONE_RUNS[1],
        params:
            cones=KAPPA.plain(*Cones.model_fields),
            physics=lambda w: KAPPA.models[w.model].plain(),
            job="{job}",
            jobs=KAPPA.jobs,
            code=code("lensing/simulate"),
        script:
            "../../workflow/scripts/lensing/simulate.py"


rule lensing_list:
    """Find the maps, and check that they are whole and alike."""
    input:
        ancient(SURVEY_FILES),
        folders=(
            expand(CONE_SHARE, model=KAPPA.models, job=range(KAPPA.jobs))
            if isinstance(KAPPA, BuiltInMaps)
            else []
        ),
    output:
        output=f"{LENS}/maps.json",
    log:
        f"{LOGS}/lensing/list.log",
    conda:
        CONDA
    resources:
        mem_mb=MAP_LISTING[0],
        runtime=MAP_LISTING[1],
    params:
        maps=lambda w: map_files(),
        survey=LENSING.survey and LENSING.survey.plain(),
        content=kappa_content,
        code=code("lensing/list"),
    script:
        "../../workflow/scripts/lensing/list.py"


rule lensing_reduce:
    """Add one level of noise to a share of the maps, and reduce them."""
    input:
        listing=rules.lensing_list.output.output,
    output:
        output=REDUCED,
    log:
        f"{LOGS}/lensing/reduce/noise{{noise}}_{{job}}.log",
    benchmark:
        f"{TIMINGS}/lensing/reduce/noise{{noise}}_{{job}}.tsv"
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        mem_mb=MAP_REDUCTION[0],
        runtime=MAP_REDUCTION[1],
    params:
        noise=lambda w: LEVELS[w.noise],
        depth=LENSING.depth,
        scattering=LENSING.scattering,
        seed=SETTINGS.seed,
        job="{job}",
        jobs=LENSING.reduce_jobs,
        code=code("lensing/reduce"),
    script:
        "../../workflow/scripts/lensing/reduce.py"


rule lensing_example:
    """Save the one line of sight that figures show."""
    input:
        reduced=reduced_maps(next(iter(LEVELS))),
    output:
        output=LENSING_EXAMPLE,
    log:
        f"{LOGS}/lensing/example.log",
    localrule: True
    conda:
        CONDA
    params:
        content=lambda w: cube_content(next(iter(LEVELS))),
        code=code("lensing/example"),
    script:
        "../../workflow/scripts/lensing/example.py"
