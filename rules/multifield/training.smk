# Training, the search, and scores on test simulations.

MAP_TRAINING = asks(
    lambda w, input: map_costs.training(ESTIMATORS[w.model], SUITES[ESTIMATORS[w.model].suite], ANY_GPU)
)
MAP_SCORING = asks(lambda w, input: map_costs.scoring(ESTIMATORS[w.model], SUITES[w.suite], ANY_GPU))
MAP_SUMMARIES = asks(
    lambda w, input: map_costs.summaries(ESTIMATORS[w.model], SUITES[ESTIMATORS[w.model].suite])
)


rule multifield_train:
    """Train and calibrate a network. A rerun resumes it."""
    input:
        of_suites(map_inputs, "trained_on"),
    output:
        output=directory(ESTIMATOR),
    log:
        f"{LOGS}/multifield/train/{{model}}.log",
    benchmark:
        f"{TIMINGS}/multifield/train/{{model}}.tsv"
    wildcard_constraints:
        model=estimators(searched=False),
    priority: 10
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=MAP_TRAINING[0],
        runtime=MAP_TRAINING[1],
    params:
        sources=of_estimator(lambda model: list(map(map_source, model.trained_on))),
        method=of_estimator(lambda model: model.method()),
        seed=SETTINGS.seed,
        content=of_suites(map_content, "trained_on"),
        code=code("multifield/train"),
    script:
        "../../workflow/scripts/multifield/train.py"


rule multifield_trial:
    """Train one trial of a search. A rerun resumes it."""
    input:
        of_suites(map_inputs, "trained_on"),
        earlier=earlier_trials,
    output:
        output=directory(f"{MULTI}/trials/{{model}}/{{trial}}"),
    log:
        f"{LOGS}/multifield/trials/{{model}}_{{trial}}.log",
    benchmark:
        f"{TIMINGS}/multifield/trials/{{model}}_{{trial}}.tsv"
    wildcard_constraints:
        model=THIS_RUN.unless_kept(f"{MULTI}/trials", 2) + NAME_PATTERN,
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=MAP_TRAINING[0],
        runtime=MAP_TRAINING[1],
    params:
        sources=of_estimator(lambda model: list(map(map_source, model.trained_on))),
        method=of_estimator(lambda model: model.method()),
        seed=SETTINGS.seed,
        search=of_estimator(lambda model: model.search.plain("random_trials", "widths")),
        trial="{trial}",
        content=of_suites(map_content, "trained_on"),
        code=code("multifield/trial"),
    script:
        "../../workflow/scripts/multifield/trial.py"


rule multifield_choose:
    """Keep the trial with the least validation loss."""
    input:
        trials=lambda w: trials_of(w.model, ESTIMATORS[w.model].search.trials),
    output:
        output=directory(ESTIMATOR),
    log:
        f"{LOGS}/multifield/choose/{{model}}.log",
    wildcard_constraints:
        model=estimators(searched=True),
    localrule: True
    conda:
        CONDA
    params:
        code=code("multifield/choose"),
    script:
        "../../workflow/scripts/multifield/choose.py"


rule multifield_score:
    """Score a model on a suite's test simulations."""
    input:
        lambda w: map_inputs(w.suite, ESTIMATORS[w.model].fields),
        model=ESTIMATOR,
    output:
        output=ESTIMATES,
    log:
        f"{LOGS}/multifield/score/{{model}}_on_{{suite}}.log",
    benchmark:
        f"{TIMINGS}/multifield/score/{{model}}_on_{{suite}}.tsv"
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=MAP_SCORING[0],
        runtime=MAP_SCORING[1],
    params:
        source=lambda w: map_source(w.suite),
        own=lambda w: w.suite in ESTIMATORS[w.model].trained_on,
        content=lambda w: map_content(w.suite, ESTIMATORS[w.model].fields),
        code=code("multifield/score"),
    script:
        "../../workflow/scripts/multifield/score.py"


rule multifield_baselines:
    """Score the mean and the power spectrum of the same maps."""
    input:
        of_suites(map_inputs, "tested_on"),
    output:
        output=SUMMARY_SCORES,
    log:
        f"{LOGS}/multifield/baselines/{{model}}.log",
    benchmark:
        f"{TIMINGS}/multifield/baselines/{{model}}.tsv"
    conda:
        CONDA
    resources:
        mem_mb=MAP_SUMMARIES[0],
        runtime=MAP_SUMMARIES[1],
    params:
        sources=of_estimator(lambda model: list(map(map_source, model.trained_on))),
        tests=of_estimator(lambda model: {suite: map_source(suite) for suite in model.tested_on}),
        settings=of_estimator(lambda model: model.plain("fields", "relative")),
        seed=SETTINGS.seed,
        content=of_suites(map_content, "tested_on"),
        code=code("multifield/baselines"),
    script:
        "../../workflow/scripts/multifield/baselines.py"
