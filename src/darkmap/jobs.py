"""Running a stage of the package as one job of the workflow."""

import inspect
import logging
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import validate_call

from darkmap.errors import InputError
from darkmap.io.provenance import record
from darkmap.memory import require_memory
from darkmap.runs import locks
from darkmap.runs.terminal import BRIEF

PROGRESS_INTERVAL = 120.0  # seconds

log = logging.getLogger("darkmap")


class _Seldom(logging.Filter):
    """Passes warnings and errors, and now and then the progress of a long job."""

    def __init__(self) -> None:
        super().__init__()
        self.last = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if due := record.name == "darkmap.progress" and time.monotonic() - self.last > PROGRESS_INTERVAL:
            self.last = time.monotonic()
        return due or record.levelno >= logging.WARNING


def run_job(stage: Callable[..., None], job: Any) -> None:
    """Call `stage` with the job's named inputs, outputs and params, converted to its annotations.

    The param `settings` may hold several. An input that is an empty list is left at the stage's default.
    The params `code` and `content` only decide when the job reruns.
    An input without a name is only waited for. A stage that takes `provenance` gets it.
    """
    os.environ["OMP_NUM_THREADS"] = str(job.threads)
    locks.hold(locks.JOBS)
    terminal, file = logging.StreamHandler(), logging.FileHandler(job.log[0], "w", "utf-8")
    terminal.setFormatter(logging.Formatter(f"[{' '.join([job.rule, *job.wildcards])}] %(message)s"))
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    if os.environ.get(BRIEF):
        terminal.addFilter(_Seldom())
    log.handlers, log.propagate = [terminal, file], False
    log.setLevel(logging.INFO)

    accepted = inspect.signature(stage).parameters
    settings = dict(job.params.items())
    settings |= settings.pop("settings", {})
    arguments = {name: value for name, value in settings.items() if name not in ("code", "content")}
    for name, value in (*job.input.items(), *job.output.items()):
        if value or accepted[name].default is inspect.Parameter.empty:
            arguments[name] = str(value) if isinstance(value, str) else list(value)
    try:
        # The estimate is generous, so half of it is the least that could do.
        require_memory(
            5e5 * job.resources.get("mem_mb", 0),
            f"The job {job.rule}",
            "Lower its settings, or use a cluster.",
        )
        if "provenance" in accepted:
            arguments["provenance"] = record(settings, map(Path, job.input))
        validate_call(stage)(**arguments)
    except (InputError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("The job failed")
        sys.exit(1)
