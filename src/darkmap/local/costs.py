"""Estimates of each stage's memory in MB and time in minutes, from its settings and the size of its input.

The rates are cautious, to allow for slow nodes and shared disks. That of a GPU is assumed.
"""

from collections.abc import Mapping

from darkmap.costs import PYTHON_MB, START_MINUTES, Cost
from darkmap.local.settings import FEWEST_SAMPLES, Local, Method, Model, Outer, Splits

KERAS_MB = 3000
CARD_CUBES = 8  # the most on which a model's card measures its coverage
PARTICLES_PER_SECOND = 2.7e6  # 100 MB/s of float64 coordinates and float32 velocities
CPU_FLOPS, GPU_FLOPS = 5e10, 5e12
OUTER_MOCK_SECONDS = 2.0
VOXELS_PER_SECOND = 5e6  # of making, scoring or integrating a cube


def gridding(manifest: Mapping[str, float], voxel: float, jobs: int) -> Cost:
    """Assign a share of the particles."""
    particles = manifest["particles"] / jobs
    sorted_mb = 44 * min(particles, 2**25) / 1e6
    # A built-in box is held whole, for its sheet.
    sorted_mb += 24e-6 * manifest["particles"] * manifest.get("lattice", False)
    return PYTHON_MB + sorted_mb + _grid_mb(
        manifest, voxel
    ), START_MINUTES + particles / PARTICLES_PER_SECOND / 60


def reduction(manifest: Mapping[str, float], voxel: float, jobs: int) -> Cost:
    """Add the partial grids."""
    return PYTHON_MB + _grid_mb(manifest, voxel), START_MINUTES + jobs * _grid_mb(manifest, voxel) / 100 / 60


def _grid_mb(manifest: Mapping[str, float], voxel: float) -> float:
    return 12 * (manifest["box"] / voxel) ** 3 / 1e6


def extraction(manifest: Mapping[str, float]) -> Cost:
    """Read and rank the subhaloes."""
    return PYTHON_MB + 250 * manifest["subhaloes"] / 1e6, START_MINUTES + manifest["subhaloes"] / 1e6


def training(model: Method, gpus: int, input_mb: float, steps: int | None = None) -> Cost:
    """Train for the model's steps, or for so many."""
    batch = model.training.batch_size
    held = 1 if gpus else 3  # a GPU holds its own activations
    memory = (
        KERAS_MB
        + input_mb
        + 6 * weights_mb(model)
        + (100 if gpus else 60)
        * model.reuse_mocks
        * _cube_mb(model)  # the recent mocks, and samples drawn ahead
        + batch * (8 * _cube_mb(model) + held * _activations_mb(model))
    )
    seconds = 3 * _forward_seconds(model, gpus) + model.cube.cells**3 / VOXELS_PER_SECOND / 4
    sampler = model.network.sampler
    patches = model.network.posterior * sampler.draws * min(sampler.patch / model.cube.cells, 1) ** 3
    seconds += 3 * patches * _denoising_seconds(model, gpus)
    return memory, 2 * START_MINUTES + (steps or model.training.steps) * batch * seconds / 60


def inference(model: Method, gpus: int, cubes: float, input_mb: float = 0) -> Cost:
    """Predict so many cubes, and score or integrate them."""
    memory = KERAS_MB + input_mb + 3 * weights_mb(model) + _activations_mb(model) + 20 * _cube_mb(model)
    return memory, START_MINUTES + cubes * (
        _forward_seconds(model, gpus) + model.cube.cells**3 / VOXELS_PER_SECOND
    ) / 60


def sampling(model: Method, gpus: int, samples: float, input_mb: float, levels: int, cubes: int = 0) -> Cost:
    """Draw so many samples on the outermost level and on so many more like it, and predict `cubes` too."""
    samples *= model.network.posterior * (1 + levels)
    memory, minutes = inference(model, gpus, samples + cubes, input_mb)
    return memory, minutes + samples * model.network.sampler.passes * _denoising_seconds(model, gpus) / 60


def scoring(model: Method, gpus: int, splits: Splits, input_mb: float, levels: int = 0) -> Cost:
    """Score the test cubes, with the posterior samples of some."""
    held_mb = model.network.posterior * FEWEST_SAMPLES * (2 + levels) * _cube_mb(model) * (1 if gpus else 0.5)
    samples = FEWEST_SAMPLES * min(splits.sampled_cubes, splits.test_cubes)
    return sampling(model, gpus, samples, input_mb + held_mb, levels, 2 * splits.test_cubes)


def finishing(model: Model, gpus: int, input_mb: float, levels: int = 0) -> Cost:
    """Score the checkpoints and the samples, on the validation cubes."""
    cubes = {
        "test_cubes": 2 * model.splits.validation_cubes,
        "sampled_cubes": min(model.splits.sampled_cubes // 2, CARD_CUBES),
    }
    return scoring(model, gpus, model.splits.model_copy(update=cubes), input_mb, levels)


def summaries(local: Local) -> Cost:
    """Reduce the samples and the realizations to maps. The samples are read in blocks."""
    pixels = 12 * local.sky.nside**2
    memory = PYTHON_MB + 400 + 1000 * pixels / 1e6 + 10 * _cube_mb(local.models["fiducial"])
    return memory, START_MINUTES + 20 * local.samples * pixels / VOXELS_PER_SECOND / 60


def baseline(model: Model, input_mb: float) -> Cost:
    """Fit and score the baselines."""
    cubes = 100 + model.splits.test_cubes
    return PYTHON_MB + 1000 + input_mb + 30 * _cube_mb(
        model
    ), START_MINUTES + 10 * cubes * model.cube.cells**3 / VOXELS_PER_SECOND / 60


def outer_training(outer: Outer, gpus: int, input_mb: float) -> Cost:
    """Train the outer level, whose mocks each serve eight steps."""
    memory, minutes = training(outer.method(), gpus, 2 * input_mb)
    return memory, minutes + outer.steps / 8 * OUTER_MOCK_SECONDS / 60


def outer_scoring(outer: Outer, cubes: int, input_mb: float) -> Cost:
    """Map so many mocks and follow their galaxies' sight lines, with samples of every tenth."""
    memory, minutes = sampling(outer.method(), 0, FEWEST_SAMPLES * (1 + cubes // 10), 2 * input_mb, 0, cubes)
    return memory + 30 * cubes, minutes + cubes * 4 * OUTER_MOCK_SECONDS / 60


def _cube_mb(model: Method) -> float:
    return 8 * 4 * model.cube.cells**3 / 1e6


def weights_mb(model: Method) -> float:
    """Return the size of the network."""
    network = model.network
    return 4 * network.width**2 * (27.5 * 4**network.depth if network.architecture == "paper" else 2000) / 1e6


def _activations_mb(model: Method) -> float:
    return 4 * 2 * model.network.width * model.cube.cells**3 / 1e6


def _forward_seconds(model: Method, gpus: int) -> float:
    operations = (
        (36 if model.network.architecture == "paper" else 20) * model.network.width**2 * model.cube.cells**3
    )
    return operations / (gpus * GPU_FLOPS or CPU_FLOPS)


def _denoising_seconds(model: Method, gpus: int) -> float:
    return 36 * model.network.sampler.width**2 * model.cube.cells**3 / (gpus * GPU_FLOPS or CPU_FLOPS)
