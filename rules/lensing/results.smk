# Tables and figures over saved data, numbered as in Peel et al. (2019). Each needs the classifier that it shows.

SCORED = [*CLASSIFIERS, *[PEAK_COUNTS] * (not FROM_CUBES)]
LENSING_RESULTS = ["metrics", "table"]
FIRST = next(iter(CLASSIFIERS))
CONFUSIONS = {
    "figure4": ("paper_furthest", "The paper's network on wavelet PDFs of the furthest sources"),
    "figure5": (PEAK_COUNTS, "Peak counts of the furthest sources, by the false discovery rate"),
    "figure6": ("paper", "The paper's network on wavelet PDFs"),
    "figure8": ("paper_peaks", "The paper's network on peak counts"),
    "figure9": ("paper_large", "The paper's network on wavelet PDFs of larger scales"),
    "figure10": ("paper_spectrum", "The paper's network on the power spectrum"),
}
if all(FIRST != name for name, _ in CONFUSIONS.values()):
    CONFUSIONS["confusion"] = (FIRST, f"The classifier named {FIRST}")
HAS_NETWORK = "paper" in CLASSIFIERS and CLASSIFIERS["paper"].architecture == "paper"
# The file, script, inputs and settings of each figure.
LENSING_FIGURES = {
    "comparison": ("comparison", "comparison", {"metrics": f"{LENS}/metrics.json"}, {}),
    **{
        key: (f"{feature}_cube", "cube", {"example": LENSING_EXAMPLE}, {"feature": feature})
        for key, feature in (("figure1", "pdf"), ("figure7", "peaks"))
    },
    **{
        key: (curve, "history", {"scores": lensing_scores("paper")}, {"curve": curve})
        for key, curve in (("figure2", "training_loss"), ("figure3", "test_accuracy"))
        if HAS_NETWORK
    },
    **{
        key: (
            f"confusion_{name}",
            "confusion",
            {"scores": lensing_scores(name)},
            {"name": name, "title": title},
        )
        for key, (name, title) in CONFUSIONS.items()
        if name in SCORED
    },
}
LENSING_RESULTS += [*LENSING_FIGURES, *["table1"] * HAS_NETWORK]


rule lensing_metrics:
    """Gather every number in one file."""
    input:
        scores=lensing_scores(*SCORED),
        example=LENSING_EXAMPLE,
    output:
        output=f"{LENS}/metrics.json",
    log:
        f"{LOGS}/lensing/metrics.log",
    localrule: True
    conda:
        CONDA
    params:
        names=[name for name in SCORED for _ in LEVELS],
        code=code("lensing/metrics"),
    script:
        "../../workflow/scripts/lensing/metrics.py"


rule lensing_table:
    """Tabulate the accuracies beside the published ones."""
    input:
        metrics=rules.lensing_metrics.output.output,
    output:
        **tabulated("accuracy", LENS, "table"),
    log:
        f"{LOGS}/lensing/table.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("lensing/table"),
    script:
        "../../workflow/scripts/lensing/table.py"


rule lensing_table1:
    """Tabulate the network's layers."""
    input:
        model=LENSING_MODEL.format(classifier="paper", noise=next(iter(LEVELS))),
    output:
        **tabulated("table1", LENS),
    log:
        f"{LOGS}/lensing/table1.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("lensing/table1"),
    script:
        "../../workflow/scripts/lensing/table1.py"


for key, (stem, drawer, sources, choices) in LENSING_FIGURES.items():

    rule:
        name:
            f"lensing_{key}"
        input:
            **sources,
        output:
            outputs=drawn(stem, LENS, drawer),
        log:
            f"{LOGS}/lensing/figures/{stem}.log",
        localrule: True
        conda:
            CONDA
        params:
            settings=choices,
            code=lambda w, drawer=drawer: [drawer, code(f"lensing/{drawer}")(w)],
        script:
            "../../workflow/scripts/lensing/{params.code[0]}.py"
