# What a referee needs to redraw every figure and table.

RESULT_RULES = [
    rules.metrics,
    rules.validation_page,
    rules.masses_table,
    rules.accuracy_figure,
    *((rules.calibration_figure, rules.posterior_figure) if POSTERIOR else ()),
    *(getattr(rules, f"table{number}") for number in range(1, 4)),
    *(getattr(rules, f"figure{number}") for number in range(1, 10)),
]
ARCHIVED = MODELS if LOCAL.archived_networks is None else LOCAL.archived_networks


rule archive:
    """Pack the models and the figures' data, without snapshots or grids."""
    input:
        data=[map_of("fiducial", "density.fits"), *(path for rule in RESULT_RULES for path in rule.input)],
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
        code=code("archive"),
    script:
        "../workflow/scripts/archive.py"
