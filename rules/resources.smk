# What each costly rule asks of a cluster. The estimates themselves are in darkmap.local.costs.

import json

from darkmap.learn.settings import shared_by
from darkmap.local import costs
from darkmap.simulate import costs as box_costs

ANY_GPU = min(CLUSTER.gpus, 1)
# On a laptop, two jobs side by side use the cores better than one after the other.
LAPTOP_CORES = None if ON_CLUSTER else workflow.resource_settings.cores
SHARED_THREADS = max(min(LAPTOP_CORES // 2, 8), 1) if LAPTOP_CORES else 8
# Outside Slurm nothing hands out GPUs, so the jobs that use them take turns.
SHARED_GPUS = bool(LAPTOP_CORES and shutil.which("nvidia-smi"))
if SHARED_GPUS:
    workflow.register_resource("gpu", 1)


def asks(estimate):
    """Return a rule's memory and time from `estimate(wildcards, input)`, with half as much again on each retry."""

    def scaled(index, most):
        return lambda wildcards, input, attempt: min(
            round(estimate(wildcards, input)[index] * (1 + attempt) / 2), most
        )

    return scaled(0, 10**9), scaled(1, CLUSTER.longest_job)


def gpu_resources(count=1):
    """Return the resources of a rule that runs on `count` GPUs, which may be a function of the wildcards."""
    if not CLUSTER.gpus:
        return {}
    number = count if callable(count) else lambda wildcards: count
    asked = (
        {"gres": lambda wildcards: f"{CLUSTER.gres}:{number(wildcards)}"}
        if CLUSTER.gres and ON_CLUSTER
        else {"gpu": count}
    )
    return asked | ({"slurm_partition": CLUSTER.gpu_partition} if CLUSTER.gpu_partition else {})


def manifest(input):
    return json.loads(Path(input.manifest).read_text())


def training_gpus(model):
    return ANY_GPU * (1 if SHARED_GPUS else shared_by(model.training.batch_size, CLUSTER.gpus))


SIMULATE = asks(lambda w, input: box_costs.simulation(SETTINGS.simulations[w.simulation]))
GRID_PART = asks(
    lambda w, input: costs.gridding(
        manifest(input), float(w.voxel), SETTINGS.simulations[w.simulation].grid_jobs
    )
)
GRID = asks(lambda w, input: costs.reduction(manifest(input), float(w.voxel), len(input.parts)))
GALAXIES = asks(lambda w, input: costs.extraction(manifest(input)))
TRAIN = asks(lambda w, input: costs.training(MODELS[w.model], training_gpus(MODELS[w.model]), input.size_mb))
TRAIN_LEVEL = asks(
    lambda w, input: costs.training(LEVELS_OF_MAP[w.level], training_gpus(FIDUCIAL), input.size_mb)
)
FINISHING = asks(
    lambda w, input: costs.finishing(MODELS[w.model], ANY_GPU, input.size_mb, len(levels_of(w.model)))
)
RANGE_TEST = asks(
    lambda w, input: costs.training(FIDUCIAL, training_gpus(FIDUCIAL), input.size_mb, LOCAL.range_test_steps)
)
SCORING = asks(
    lambda w, input: costs.scoring(
        MODELS[w.model], ANY_GPU, MODELS[w.test].splits, input.size_mb, len(levels_of(w.model))
    )
)
BASELINE = asks(lambda w, input: costs.baseline(FIDUCIAL, input.size_mb))
PREDICT = asks(lambda w, input: costs.inference(MODELS[w.model], 0, 1))
SAMPLING = asks(
    lambda w, input: costs.sampling(FIDUCIAL, ANY_GPU, LOCAL.samples, 0, len(LEVELS_OF_MAP) + bool(OUTER))
)
SUMMARIES = asks(lambda w, input: costs.summaries(LOCAL))
NULL_TESTS = asks(lambda w, input: costs.inference(FIDUCIAL, ANY_GPU, 150, input.size_mb))
CROSS_VALIDATION = asks(lambda w, input: costs.inference(FIDUCIAL, 0, 10, input.size_mb))
REALIZE = asks(
    lambda w, input: costs.inference(FIDUCIAL, ANY_GPU, LOCAL.realizations / LOCAL.realization_jobs)
)
TRAIN_OUTER = asks(lambda w, input: costs.outer_training(OUTER, ANY_GPU, input.size_mb))
OUTER_CALIBRATION = asks(lambda w, input: costs.outer_scoring(OUTER, OUTER.validation_cubes, input.size_mb))
OUTER_SCORING = asks(lambda w, input: costs.outer_scoring(OUTER, OUTER.test_cubes + 8, input.size_mb))
OUTER_SKY = asks(lambda w, input: costs.outer_scoring(OUTER, 10, input.size_mb))
