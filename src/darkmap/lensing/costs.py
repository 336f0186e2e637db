"""The megabytes and minutes that each costly job asks for. They are generous, and grow on a retry."""

import json
import math
from pathlib import Path

from darkmap.costs import START_MINUTES, Cost
from darkmap.lensing.settings import BuiltInMaps, Lensing, Method

THREADS = 8


def simulation(maps: BuiltInMaps) -> Cost:
    """For one job's share of a model's boxes."""
    groups, shells = math.ceil(maps.groups / maps.jobs), 5000 / maps.box
    boxes = maps.boxes * maps.particles**3 * (shells + 10) * 1e-8
    maps_minutes = maps.sights * shells * (maps.pixels**2 + 9 * maps.particles**2) * 1e-9
    planes = maps.boxes * shells * maps.particles**2 * 3e-5
    return 1000 + 4e-4 * maps.particles**3 + planes + 1e-4 * maps.pixels**2, START_MINUTES + groups * (
        boxes + maps_minutes
    )


def reduction(lensing: Lensing, listing: str) -> Cost:
    """For one job's share of the listed maps."""
    listed = json.loads(Path(listing).read_text())
    pixels, planes = math.prod(listed["geometry"]["shape"]), len(listed["geometry"]["redshifts"])
    count = len(listed["files"]) * len(listed["classes"]) * planes / lensing.reduce_jobs
    return 1000 + THREADS * (planes + 10) * pixels * 4e-6, START_MINUTES + count * pixels * 1e-9


def training(method: Method, repeats: int, gpus: int, megabytes: float) -> Cost:
    """For a job's repeats. One that meets the time limit resumes."""
    samples = method.training.steps * method.training.batch_size * (method.architecture == "paper")
    return 3000 + 2 * megabytes, START_MINUTES + repeats * (0.5 + samples * (2e-6 if gpus else 2e-5))
