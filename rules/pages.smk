# Pages for a browser. With the figures and tables, they make up `snakemake --report`.

from darkmap.runs.code_digest import PACKAGE

if not HAS_NETWORK:
    del TABLES[LENS][f"{LENS}/tables/table1.csv"]
TITLES = {
    OUT: "The local dark matter",
    MULTI: "Cosmology from maps of many fields",
    LENS: "Gravity from lensing maps",
}

for folder, title in TITLES.items():

    rule:
        name:
            f"{Path(folder).name}_overview"
        input:
            metrics=f"{folder}/metrics.json",
            tables=list(TABLES[folder]),
        output:
            output=reported(f"{folder}/overview.html", "overview", "overview"),
        log:
            f"{LOGS}/{Path(folder).name}_overview.log",
        localrule: True
        conda:
            CONDA
        params:
            title=title,
            captions=list(TABLES[folder].values()),
            code=code("overview"),
        script:
            "../workflow/scripts/overview.py"


rule viewer:
    """Write the page on which to explore the fiducial map."""
    input:
        density=map_of("fiducial", "density.fits"),
    output:
        output=reported(f"{OUT}/viewer.html", "overview", "local/viewer"),
    log:
        f"{LOGS}/viewer.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("local/results/viewer"),
        content=lambda wildcards: content([PACKAGE / "local/results/viewer_page"])[-16:],
    script:
        "../workflow/scripts/local/results/viewer.py"
