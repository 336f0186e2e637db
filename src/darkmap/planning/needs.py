"""The time, memory and disk of a whole run, from the estimates with which its jobs ask Slurm."""

from collections.abc import Iterator
from dataclasses import dataclass

from darkmap.config import BoxOnDisk, BuiltInBox, Config, PublicBox, Simulation
from darkmap.costs import PYTHON_MB, START_MINUTES, Cost
from darkmap.io.snapshot import open_snapshot
from darkmap.lensing import costs as lensing_costs
from darkmap.lensing.settings import BuiltInMaps
from darkmap.local import costs, plan
from darkmap.multifield import costs as map_costs
from darkmap.multifield.settings import MAPS_PER_SIMULATION, BuiltInSuite, Projected, PublicSuite
from darkmap.simulate import costs as box_costs

DOWNLOAD_MB_PER_MINUTE = 30 * 60


@dataclass(frozen=True)
class Need:
    """One stage. Memory and disk are in MB."""

    stage: str
    memory: float
    minutes: float
    disk: float = 0
    downloaded: bool = False


def needs(config: Config, analysis: str, gpus: int) -> list[Need]:
    """Return the costly stages of an analysis, as if none were done."""
    return list({"local": _local, "multifield": _multifield, "lensing": _lensing}[analysis](config, gpus))


def describe(found: list[Need]) -> str:
    """Return a table of the needs, with their totals."""
    memory, minutes, disk = zip(*((one.memory, one.minutes, one.disk) for one in found))
    total = Need("all, one job at a time", max(memory), sum(minutes), sum(disk))
    width = max(len(one.stage) for one in (*found, total))
    rows = (
        f"{one.stage:{width}} {one.minutes:10,.1f} {one.memory / 1e3:10,.1f} {one.disk / 1e3:10,.1f}"
        for one in (*found, total)
    )
    return "\n      ".join([f"{'':{width}} {'minutes':>10} {'memory/GB':>10} {'disk/GB':>10}", *rows])


def _need(stage: str, cost: Cost, disk: float = 0, jobs: int = 1) -> Need:
    return Need(stage, cost[0], jobs * max(cost[1] - START_MINUTES, 0), disk)


def _download(name: str, size: float) -> Need:
    return Need(f"download {name}", PYTHON_MB, size / DOWNLOAD_MB_PER_MINUTE, size, downloaded=True)


def _size(box: Simulation) -> dict[str, float]:
    if isinstance(box, BoxOnDisk):
        snapshot = open_snapshot(box.snapshot, length_unit=box.length_unit)
        return {"box": snapshot.frame.box, "particles": sum(snapshot.counts)}
    side, particles = box.size if isinstance(box, PublicBox) else (box.box, box.particles)
    return {"box": side, "particles": particles**3, "lattice": isinstance(box, BuiltInBox)}


def _local(config: Config, gpus: int) -> Iterator[Need]:
    local, models = config.local, config.local.models
    levels = local.level_methods()
    grids = {
        (box, model.cube.side / model.cube.cells) for model in models.values() for box in model.splits.boxes
    }
    grids |= {
        (box, level.cube.side / level.cube.cells)
        for level in levels.values()
        for box in models["fiducial"].splits.boxes
    }
    if outer := config.outer:
        grids |= {(box, outer.side / outer.cells) for box in outer.boxes}
    for name, box in config.simulations.items():
        size, voxels = _size(box), sorted(voxel for used, voxel in grids if used == name)
        if voxels and isinstance(box, BuiltInBox):
            yield _need(f"simulate {name}", box_costs.simulation(box), 36e-6 * size["particles"])
        elif voxels and isinstance(box, PublicBox):
            yield _download(box.download, 36e-6 * size["particles"])
        for voxel in voxels:
            disk = (6 + 12 * box.grid_jobs) * (size["box"] / voxel) ** 3 / 1e6
            yield _need(f"grid {name}", costs.gridding(size, voxel, box.grid_jobs), disk, box.grid_jobs)
    trained = {name: models[name] for name in plan.trained_models(local)} | {
        f"level {name}": level for name, level in levels.items()
    }
    for name, method in trained.items():
        memory, minutes = costs.training(method, gpus, 0)
        yield _need(f"train {name}", (memory, minutes - START_MINUTES), 6 * costs.weights_mb(method))
    if outer:
        yield _need("train the outer level", costs.outer_training(outer, gpus, 0))
        yield _need(
            "score the outer level", costs.outer_scoring(outer, outer.validation_cubes + outer.test_cubes, 0)
        )
    for name, test in plan.tests(local):
        yield _need(
            f"score {name} on {test}",
            costs.scoring(models[name], gpus, models[test].splits, 0, len(levels) * (name == "fiducial")),
        )
    fiducial = models["fiducial"]
    yield _need(
        "samples and realizations",
        costs.sampling(fiducial, gpus, local.samples, 0, len(levels) + bool(outer), local.realizations),
        (6e-6 * (1 + bool(outer)) + 4e-6 * len(levels)) * local.samples * fiducial.cube.cells**3,
    )


def _multifield(config: Config, gpus: int) -> Iterator[Need]:
    suites, models = config.multifield.suites, config.multifield.models
    for name, suite in suites.items():
        count = map_costs.simulations(suite)
        field = 4e-6 * MAPS_PER_SIMULATION * count * map_costs.pixels(suite) ** 2
        if isinstance(suite, BuiltInSuite):
            yield _need(
                f"simulate {name}", map_costs.simulation(suite), 8e-5 * count * suite.particles**3, suite.jobs
            )
        if isinstance(suite, Projected):
            yield _need(f"map {name}", map_costs.projection(suite), 2 * len(suite.fields) * field, suite.jobs)
        elif isinstance(suite, PublicSuite):
            used = {one for model in models.values() if name in model.tested_on for one in model.fields}
            yield _download(name, max(len(used), 1) * field)
    for name, model in models.items():
        memory, minutes = map_costs.training(model, suites[model.suite], gpus)
        yield _need(f"train {name}", (memory, minutes - START_MINUTES), jobs=model.search.trials or 1)


def _lensing(config: Config, gpus: int) -> Iterator[Need]:
    lensing, maps = config.lensing, config.lensing.maps
    if isinstance(maps, BuiltInMaps):
        disk = 4e-6 * len(maps.models) * len(maps.redshifts) * maps.groups * maps.sights * maps.pixels**2
        yield _need(
            "simulate the light cones", lensing_costs.simulation(maps), disk, maps.jobs * len(maps.models)
        )
    for name, method in lensing.classifiers.items():
        yield _need(
            f"train {name}", lensing_costs.training(method, lensing.repeats, gpus, 0), jobs=len(lensing.noise)
        )
