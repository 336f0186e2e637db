"""The megabytes and minutes that each costly job asks for. They are generous, and grow on a retry."""

from darkmap.costs import START_MINUTES, Cost
from darkmap.multifield.settings import MAPS_PER_SIMULATION, BuiltInSuite, Layout, Model, Projected, Suite

CMD_PIXELS, CMD_SIMULATIONS, CMD_PARTICLES = 256, 1000, 256
CMD_VARIANCE_RUNS = 27
CPU_RATE, GPU_RATE = 2e10, 2e12  # operations a second


def simulation(suite: BuiltInSuite) -> Cost:
    """For one job's share of the boxes."""
    count = suite.particles**3 * (1 + suite.mesh_factor**3 / 8) / 2
    return 800 + 6e-4 * count, START_MINUTES + simulations(suite) / suite.jobs * count * (
        suite.steps + 10
    ) * 1e-8


def projection(suite: Projected) -> Cost:
    """For one job's share of the snapshots."""
    count = getattr(suite, "particles", CMD_PARTICLES) ** 3
    return 1000 + 3e-4 * count + 3e-3 * suite.pixels**2, START_MINUTES + simulations(
        suite
    ) / suite.jobs * count * 2e-7


def reading(megabytes: float) -> Cost:
    """For a copy."""
    return 2000, START_MINUTES + megabytes / 2000


def training(model: Model, suite: Suite, gpus: int) -> Cost:
    """For a whole training. One that meets the time limit resumes."""
    settings = model.training
    activations = 0 if gpus else settings.batch_size * pixels(suite) ** 2 * _width(model) * 2e-4
    batches = 8 * settings.batch_size * pixels(suite) ** 2 * len(model.fields) * 1e-5
    samples = 3 * settings.steps * settings.batch_size + 8 * 3000
    memory, minutes = summaries(model, suite)
    return 3000 + memory + activations + batches, _minutes(model, suite, gpus, samples) + minutes


def scoring(model: Model, suite: Suite, gpus: int) -> Cost:
    """For all symmetries of the test maps."""
    return 4000, _minutes(model, suite, gpus, 8 * MAPS_PER_SIMULATION * suite.test)


def summaries(model: Model, suite: Suite) -> Cost:
    """For the maps' summaries, and the regressions on them. Further suites are taken to be as large."""
    maps, fields = MAPS_PER_SIMULATION * simulations(suite) * len(model.trained_on), len(model.fields)
    return 1000 + (0.05 + 0.015 * fields) * maps, START_MINUTES + maps * fields * pixels(suite) ** 2 * 3e-8


def _minutes(model: Model, suite: Suite, gpus: int, samples: int) -> float:
    operations = (700 if model.network.architecture == "paper" else 40) * (_width(model) * pixels(suite)) ** 2
    return START_MINUTES + samples * operations / (GPU_RATE if gpus else CPU_RATE) / 60


def _width(model: Model) -> int:
    return model.search.widths[1] if model.search.trials else model.network.width


def pixels(suite: Suite) -> int:
    """Return the side of a suite's maps, or else the public dataset's."""
    return getattr(suite, "pixels", CMD_PIXELS)


def simulations(suite: Layout) -> int:
    """Return the size of a suite, or else that of the public set."""
    return getattr(suite, "simulations", CMD_VARIANCE_RUNS if suite.set == "CV" else CMD_SIMULATIONS)
