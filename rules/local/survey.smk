# The catalogue to be mapped, and the model of its selection and errors.


rule survey:
    """Fit the catalogue's selection and distance errors. The mock has those of Cosmicflows-3."""
    input:
        galaxies=split_files("fiducial", "train")[0],
        catalog=[] if MOCK else CATALOG,
    output:
        output=f"{OUT}/survey.json",
    log:
        f"{LOGS}/survey.log",
    localrule: True
    conda:
        CONDA
    params:
        **LOCAL.plain("variations", "survey_range"),
        settings={"redshifts": "redshifts" in SETTINGS.tables} if MOCK else catalog_cuts(),
        code=code("local/survey/survey_model"),
    script:
        "../../workflow/scripts/local/survey/survey_model.py"


if MOCK:

    rule mock_catalog:
        """Observe the test box as Cosmicflows-3 observes the sky."""
        input:
            test=split_files("fiducial", "test"),
            survey=rules.survey.output.output,
        output:
            catalog=CATALOG,
            truth=TRUTH,
        log:
            f"{LOGS}/mock_catalog.log",
        localrule: True
        conda:
            CONDA
        params:
            code=code("local/survey/mock_catalog"),
        script:
            "../../workflow/scripts/local/survey/mock_catalog.py"

    rule true_sky:
        """Integrate the mock's true density through the shells."""
        input:
            truth=TRUTH,
        output:
            output=f"{OUT}/truth/sky.fits",
        log:
            f"{LOGS}/true_sky.log",
        localrule: True
        conda:
            CONDA
        params:
            sky=LOCAL.sky.plain(),
            code=code("local/survey/true_sky"),
        script:
            "../../workflow/scripts/local/survey/true_sky.py"

else:

    rule catalog:
        """Read the user's catalogue. It runs first, so that a bad file costs no time."""
        input:
            catalog_sources()[1],
        output:
            output=CATALOG,
        log:
            f"{LOGS}/catalog.log",
        priority: 100
        localrule: True
        conda:
            CONDA
        params:
            settings=catalog_sources()[0] | catalog_cuts() | SETTINGS.plain("columns"),
            content=catalog_content,
            code=code("local/survey/catalog"),
        script:
            "../../workflow/scripts/local/survey/catalog.py"
