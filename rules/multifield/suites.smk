# From snapshots, or from the published files, to a suite's maps.

from darkmap.multifield import costs as map_costs

MAP_SHARE = f"{SUITE}/parts/{{job}}.h5"
SUITE_RUNS = asks(lambda w, input: map_costs.simulation(SUITES[w.suite]))
SUITE_MAPS = asks(lambda w, input: map_costs.projection(SUITES[w.suite]))
SUITE_COPY = asks(lambda w, input: map_costs.reading(input.size_mb))


rule multifield_download:
    """Fetch one file of the CAMELS Multifield Dataset, on the login node. A rerun keeps what has arrived."""
    output:
        receipt=f"{CMD}/{{folder}}/{{file}}.receipt.json",
    log:
        f"{SETTINGS.downloads}/CMD/{{folder}}/{{file}}.log",
    localrule: True
    conda:
        CONDA
    params:
        folder="{folder}",
        file="{file}",
    script:
        "../../workflow/scripts/multifield/download.py"


rule multifield_design:
    """Choose the parameters of a built-in suite."""
    output:
        output=f"{SUITE}/CosmoAstroSeed.txt",
    log:
        f"{LOGS}/multifield/design/{{suite}}.log",
    localrule: True
    conda:
        CONDA
    params:
        hypercube=of_suite(lambda suite: suite.plain("flavour", "simulations", "seed")),
        subset=of_suite(lambda suite: suite.set),
        code=code("multifield/design"),
    script:
        "../../workflow/scripts/multifield/design.py"


rule multifield_simulate:
    """Run a share of a built-in suite. Its snapshots are deleted once they are mapped."""
    input:
        labels=rules.multifield_design.output.output,
    output:
        output=temp(directory(SNAPSHOT_SHARE)),
    log:
        f"{LOGS}/multifield/simulate/{{suite}}_{{job}}.log",
    benchmark:
        f"{TIMINGS}/multifield/simulate/{{suite}}_{{job}}.tsv"
    conda:
        CONDA
    resources:
        mem_mb=SUITE_RUNS[0],
        runtime=SUITE_RUNS[1],
    params:
        hypercube=of_suite(lambda suite: suite.plain(*Hypercube.model_fields)),
        subset=of_suite(lambda suite: suite.set),
        job="{job}",
        jobs=of_suite(lambda suite: suite.jobs),
        code=code("multifield/simulate"),
    script:
        "../../workflow/scripts/multifield/simulate.py"


rule multifield_map_part:
    """Map a share of a suite's snapshots."""
    input:
        lambda w: snapshot_folder(w) if isinstance(SUITES[w.suite], BuiltInSuite) else [],
        labels=lambda w: suite_labels(w.suite),
    output:
        output=temp(MAP_SHARE),
    log:
        f"{LOGS}/multifield/maps/{{suite}}_{{job}}.log",
    benchmark:
        f"{TIMINGS}/multifield/maps/{{suite}}_{{job}}.tsv"
    priority: 20
    conda:
        CONDA
    threads: of_suite(lambda suite: 1 if isinstance(suite, BuiltInSuite) else 8)
    resources:
        mem_mb=SUITE_MAPS[0],
        runtime=SUITE_MAPS[1],
    params:
        snapshots=snapshot_folder,
        settings=of_suite(lambda suite: suite.plain("pixels", "jobs") | {"subset": suite.set}),
        job="{job}",
        content=snapshot_content,
        code=code("multifield/map_part"),
    script:
        "../../workflow/scripts/multifield/map_part.py"


rule multifield_maps:
    """Join the shares into one file for each field."""
    input:
        labels=lambda w: suite_labels(w.suite),
        parts=of_suite(lambda suite: expand(MAP_SHARE, job=range(suite.jobs), allow_missing=True)),
    output:
        output=directory(f"{SUITE}/maps"),
    log:
        f"{LOGS}/multifield/maps/{{suite}}.log",
    benchmark:
        f"{TIMINGS}/multifield/maps/{{suite}}.tsv"
    conda:
        CONDA
    resources:
        mem_mb=SUITE_COPY[0],
        runtime=SUITE_COPY[1],
    params:
        name="{suite}",
        subset=of_suite(lambda suite: suite.set),
        code=code("multifield/maps"),
    script:
        "../../workflow/scripts/multifield/maps.py"


rule multifield_examples:
    """Save the few maps that figures show."""
    input:
        lambda w: map_inputs(w.suite, MULTIFIELD.used_fields()[w.suite]),
    output:
        output=EXAMPLE_MAPS,
    log:
        f"{LOGS}/multifield/examples/{{suite}}.log",
    localrule: True
    conda:
        CONDA
    params:
        source=lambda w: map_source(w.suite),
        fields=lambda w: MULTIFIELD.used_fields()[w.suite],
        content=lambda w: map_content(w.suite, MULTIFIELD.used_fields()[w.suite]),
        code=code("multifield/examples"),
    script:
        "../../workflow/scripts/multifield/examples.py"
