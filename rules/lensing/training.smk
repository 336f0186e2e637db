# Classifiers on repeated splits, and the baseline from peak counts.

REPEATING = asks(
    lambda w, input: lensing_costs.training(
        CLASSIFIERS[w.classifier], len(range(*repeat_range(w))), ANY_GPU, input.size_mb
    )
)
PEAK_COUNTING = asks(lambda w, input: (1000 + input.size_mb, 20))


rule lensing_fit:
    """Fit a classifier on a share of the splits. A rerun resumes it."""
    input:
        reduced=lambda w: reduced_maps(w.noise),
    output:
        output=directory(REPEATS),
    log:
        f"{LOGS}/lensing/train/{{classifier}}_noise{{noise}}_{{job}}.log",
    benchmark:
        f"{TIMINGS}/lensing/train/{{classifier}}_noise{{noise}}_{{job}}.tsv"
    wildcard_constraints:
        classifier=classifiers(networks=False),
    priority: 10
    conda:
        CONDA
    threads: SHARED_THREADS
    resources:
        mem_mb=REPEATING[0],
        runtime=REPEATING[1],
    params:
        method=lambda w: CLASSIFIERS[w.classifier].method(),
        test=LENSING.test,
        seed=SETTINGS.seed,
        repeats=repeat_range,
        content=lambda w: cube_content(w.noise),
        code=code("lensing/train"),
    script:
        "../../workflow/scripts/lensing/train.py"


use rule lensing_fit as lensing_train with:
    wildcard_constraints:
        classifier=classifiers(networks=True),
    resources:
        **gpu_resources(),
        mem_mb=REPEATING[0],
        runtime=REPEATING[1],


rule lensing_score:
    """Score a classifier's repeats together, and keep the first as its model."""
    input:
        parts=expand(REPEATS, job=range(repeat_jobs()), allow_missing=True),
    output:
        model=directory(LENSING_MODEL),
        scores=LENSING_SCORES,
    log:
        f"{LOGS}/lensing/score/{{classifier}}_noise{{noise}}.log",
    localrule: True
    conda:
        CONDA
    params:
        code=code("lensing/score"),
    script:
        "../../workflow/scripts/lensing/score.py"


rule lensing_peak_counts:
    """Score the false-discovery-rate test on counts of peaks."""
    input:
        reduced=lambda w: reduced_maps(w.noise),
    output:
        output=f"{LENS}/scores/{PEAK_COUNTS}_noise{{noise}}.json",
    log:
        f"{LOGS}/lensing/score/{PEAK_COUNTS}_noise{{noise}}.log",
    conda:
        CONDA
    resources:
        mem_mb=PEAK_COUNTING[0],
        runtime=PEAK_COUNTING[1],
    params:
        threshold=LENSING.peak_threshold,
        seed=SETTINGS.seed,
        content=lambda w: cube_content(w.noise),
        code=code("lensing/peak_counts"),
    script:
        "../../workflow/scripts/lensing/peak_counts.py"
