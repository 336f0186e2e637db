# What a referee needs to redraw every figure and table.

RESULT_RULES = [
    rules.metrics,
    rules.validation_page,
    rules.masses_table,
    rules.accuracy_figure,
    *((rules.calibration_figure, rules.posterior_figure) if POSTERIOR else ()),
    *((rules.outer_figures, rules.outer_table) if OUTER else ()),
    *(getattr(rules, f"table{number}") for number in range(1, 4)),
    *(getattr(rules, f"figure{number}") for number in range(1, 10)),
]
MULTIFIELD_RULES = [
    getattr(rules, f"multifield_{name}")
    for name in ("metrics", "table", "trust", "posterior", *(f"figure{n}" for n in range(1, 8)))
]
LENSING_RULES = [getattr(rules, f"lensing_{name}") for name in LENSING_RESULTS]
ARCHIVED = MODELS if LOCAL.archived_networks is None else LOCAL.archived_networks


rule archive:
    """Pack the models, the map and the figures' data, without snapshots or grids."""
    input:
        data=[
            map_of("fiducial", "density.fits"),
            *(map_of("fiducial", name) for name in ("summary.json", "flow.fits", "prediction.h5")),
            *[map_of("fiducial", "samples.h5")] * POSTERIOR,
            *LEVEL_MAPS,
            *[SIGHT_LINES] * bool(OUTER),
            *(path for rule in RESULT_RULES for path in rule.input),
        ],
        networks=[network_of(model) for model in ARCHIVED],
    output:
        output=f"{RUN}/archive.tar.gz",
    log:
        f"{LOGS}/archive.log",
    localrule: True
    conda:
        CONDA
    params:
        config=SETTINGS.plain(),
        citation=str(ROOT / "CITATION.cff"),
        code=code("archive"),
    script:
        "../workflow/scripts/archive.py"


use rule archive as multifield_archive with:
    input:
        data=[path for rule in MULTIFIELD_RULES for path in rule.input],
        networks=expand(ESTIMATOR, model=ESTIMATORS),
    output:
        output=f"{MULTI}/archive.tar.gz",
    log:
        f"{LOGS}/multifield/archive.log",


use rule archive as lensing_archive with:
    input:
        data=[path for rule in LENSING_RULES for path in rule.input],
        networks=expand(LENSING_MODEL, classifier=CLASSIFIERS, noise=LEVELS),
    output:
        output=f"{LENS}/archive.tar.gz",
    log:
        f"{LOGS}/lensing/archive.log",
