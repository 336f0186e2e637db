# Training, and scores on test cubes.


rule train:
    """Train a network on mocks drawn on the fly. A rerun resumes it."""
    input:
        train=lambda w: split_files(w.model, "train"),
        validation=lambda w: split_files(w.model, "validation"),
        more=lambda w: more_files(w.model),
        survey=lambda w: survey_of(w.model),
    output:
        output=directory(f"{OUT}/training/{{model}}"),
    log:
        f"{LOGS}/train/{{model}}.log",
    benchmark:
        f"{TIMINGS}/train/{{model}}.tsv"
    wildcard_constraints:
        model=THIS_RUN.unless_kept(f"{OUT}/training") + NAME_PATTERN,
    priority: 10
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(of_model(training_gpus)),
        mem_mb=TRAIN[0],
        runtime=TRAIN[1],
        nodes=1,
    params:
        method=of_model(lambda model: model.method()),
        seed=SETTINGS.seed,
        code=code("local/network/train"),
    script:
        "../../workflow/scripts/local/network/train.py"


use rule train as train_level with:
    input:
        train=lambda w: split_files("fiducial", "train", down_to(w.level)),
        validation=lambda w: split_files("fiducial", "validation", down_to(w.level)),
        more=lambda w: more_files("fiducial", down_to(w.level)),
        survey=survey_of("fiducial"),
    output:
        output=directory(f"{OUT}/training_levels/{{level}}"),
    log:
        f"{LOGS}/train/levels/{{level}}.log",
    benchmark:
        f"{TIMINGS}/train/levels/{{level}}.tsv"
    wildcard_constraints:
        level=THIS_RUN.unless_kept(f"{OUT}/training_levels") + NAME_PATTERN,
    resources:
        **gpu_resources(training_gpus(FIDUCIAL)),
        mem_mb=TRAIN_LEVEL[0],
        runtime=TRAIN_LEVEL[1],
        nodes=1,
    params:
        method=lambda w: LEVELS_OF_MAP[w.level].plain(),
        enclosing=lambda w: [
            method.cube.plain() for method in (FIDUCIAL, *map(LEVELS_OF_MAP.get, down_to(w.level)[:-1]))
        ],
        seed=SETTINGS.seed,
        code=code("local/network/train"),


rule calibrate:
    """Make a model of its trainings: choose their checkpoints, measure their coverage and write the card."""
    input:
        training=f"{OUT}/training/{{model}}",
        levels=lambda w: expand(f"{OUT}/training_levels/{{level}}", level=levels_of(w.model)),
        outer_model=lambda w: OUTER_MODEL if w.model == "fiducial" else [],
        train=lambda w: split_files(w.model, "train"),
        validation=lambda w: split_files(w.model, "validation", levels_of(w.model)),
    output:
        output=directory(f"{OUT}/models/{{model}}"),
    log:
        f"{LOGS}/calibrate/{{model}}.log",
    benchmark:
        f"{TIMINGS}/calibrate/{{model}}.tsv"
    wildcard_constraints:
        model=THIS_RUN.unless_kept(f"{OUT}/models") + NAME_PATTERN,
    priority: 10
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=FINISHING[0],
        runtime=FINISHING[1],
    params:
        h=of_model(lambda model: model.h),
        cubes=of_model(lambda model: min(model.splits.sampled_cubes // 2, costs.CARD_CUBES)),
        code=code("local/network/calibrate"),
    script:
        "../../workflow/scripts/local/network/calibrate.py"


rule range_test:
    """Raise the fiducial network's learning rate step by step, and record its loss."""
    input:
        train=split_files("fiducial", "train"),
        survey=survey_of("fiducial"),
    output:
        output=f"{OUT}/range_test.json",
    log:
        f"{LOGS}/range_test.log",
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(training_gpus(FIDUCIAL)),
        mem_mb=RANGE_TEST[0],
        runtime=RANGE_TEST[1],
        nodes=1,
    params:
        method=FIDUCIAL.method(),
        steps=LOCAL.range_test_steps,
        seed=SETTINGS.seed,
        code=code("local/network/range_test"),
    script:
        "../../workflow/scripts/local/network/range_test.py"


rule score:
    """Score a model on the test cubes and mocks of itself or of another model."""
    input:
        model=lambda w: network_of(w.model),
        validation=lambda w: split_files(w.test, "validation"),
        test=lambda w: split_files(w.test, "test", levels_of(w.model)),
        survey=lambda w: survey_of(w.test),
    output:
        output=f"{SCORE}.json",
        example=f"{SCORE}.h5",
    log:
        f"{LOGS}/score/{{model}}_on_{{test}}.log",
    benchmark:
        f"{TIMINGS}/score/{{model}}_on_{{test}}.tsv"
    priority: 6
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        **gpu_resources(),
        mem_mb=SCORING[0],
        runtime=SCORING[1],
    params:
        drop_flagged=of_model(lambda model: model.targets.drop_flagged, "test"),
        sampled_cubes=of_model(lambda model: model.splits.sampled_cubes, "test"),
        code=code("local/validation/score"),
    script:
        "../../workflow/scripts/local/validation/score.py"
