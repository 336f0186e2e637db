"""What the cases share. The peers' environment imports this too, so it needs nothing of darkmap."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))
LOCAL = "results/quickstart/local"
# TensorFlow is faster with oneDNN for some networks, and without it for others.
ONEDNN = ({"TF_ENABLE_ONEDNN_OPTS": "1"}, {"TF_ENABLE_ONEDNN_OPTS": "0"})


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    """Return the seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def command_seconds(*arguments: object) -> float:
    """Return the time of a darkmap command, from start to exit."""
    return timed(subprocess.check_call, ["darkmap", *map(str, arguments)])[0]


def quickstart(folder: Path) -> Path:
    """Return the folder in which the quickstart ran, beside that of a case. It is run if need be."""
    if not ((home := folder.parent / "quickstart") / LOCAL / "validation.md").exists():
        home.mkdir(exist_ok=True)
        command_seconds("run", "--directory", home)
    return home
