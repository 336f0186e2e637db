# Training, and scores on test cubes.

# On a laptop, two networks side by side use the cores better than one after the other.
NETWORK_THREADS = max(min((workflow.resource_settings.cores or 16) // 2, 8), 1)


rule train:
    """Train a network on mocks drawn on the fly. A rerun resumes it."""
    input:
        train=lambda w: split_files(w.model, "train"),
        validation=lambda w: split_files(w.model, "validation"),
        survey=lambda w: survey_of(w.model),
    output:
        output=directory(f"{OUT}/models/{{model}}"),
    log:
        f"{LOGS}/train/{{model}}.log",
    benchmark:
        f"{TIMINGS}/train/{{model}}.tsv"
    priority: 10
    conda:
        CONDA
    threads: NETWORK_THREADS
    params:
        method=of_model(lambda model: model.method()),
        seed=SETTINGS.seed,
        code=code("train"),
    script:
        "../workflow/scripts/train.py"


rule score:
    """Score a model on the test cubes and mocks of itself or of another model."""
    input:
        model=network_of,
        test=lambda w: split_files(w.test, "test"),
        survey=lambda w: survey_of(w.test),
    output:
        output=f"{OUT}/scores/{{model}}/on_{{test}}.json",
    log:
        f"{LOGS}/score/{{model}}_on_{{test}}.log",
    benchmark:
        f"{TIMINGS}/score/{{model}}_on_{{test}}.tsv"
    conda:
        CONDA
    threads: NETWORK_THREADS
    params:
        drop_flagged=of_model(lambda model: model.targets.drop_flagged, "test"),
        code=code("score"),
    script:
        "../workflow/scripts/score.py"


rule baseline:
    """Fit a smoothing of the galaxy counts, and score it on the fiducial model's test cubes."""
    input:
        train=split_files("fiducial", "train"),
        test=split_files("fiducial", "test"),
        survey=survey_of("fiducial"),
    output:
        output=f"{OUT}/scores/smoothed_counts.json",
    log:
        f"{LOGS}/baseline.log",
    conda:
        CONDA
    params:
        targets=FIDUCIAL.targets.plain(),
        floor=FIDUCIAL.cube.floor,
        code=code("baseline"),
    script:
        "../workflow/scripts/baseline.py"
