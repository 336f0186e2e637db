"""Time darkmap and its peers in one run, and check that they agree.

    benchmarks/compare.py [CASE ...] --scratch FOLDER --peers PEERS/bin/python

A case is a module in cases/ with TITLE and the function `ours`, which takes a folder and a variant, and returns
seconds and an array. `peer` is the same, and the arrays must agree within TOLERANCE. `limit` returns the seconds at one
of the machine's limits, and its name. A case may also have VARIANTS, `prepare`, `settings`, OLD_PYTHON, and several
PEER_SETTINGS, of which the fastest counts. If OUTPUT_IS_ERROR, settings that are as accurate as darkmap come first.
Each function has a process of its own, so that its peak memory is known.
"""

import argparse
import importlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

CASES = sorted(path.stem for path in Path(__file__).with_name("cases").glob("*.py"))


@dataclass
class Result:
    """What one function measured, and how long its process ran."""

    seconds: float
    gigabytes: float
    output: np.ndarray
    waited: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.gigabytes:.1f} GB"


def run_role(name: str, role: str, folder: str, variant: str) -> None:
    """Do one function's work in this process."""
    result = getattr(importlib.import_module(f"cases.{name}"), role)(Path(folder), variant)
    if result:
        np.savez(Path(folder, f"{role}.npz"), *result)


def measured(
    python: str, arguments: list[str], settings: dict[str, str], patience: float = 0
) -> Result | None:
    """Run one function. With `patience`, give up on it after so many seconds or if it runs out of memory."""
    _, role, folder, _ = arguments
    with tempfile.TemporaryFile("w+") as log:
        command, start = [python, __file__, "--role", *arguments], time.perf_counter()
        process = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
        alarm = threading.Timer(patience, process.kill)
        if patience:
            alarm.start()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        alarm.cancel()
        log.seek(0)
        said = log.read()
        if patience and (process.returncode == -signal.SIGKILL or "OOM when allocating" in said):
            return None
        if process.returncode:
            sys.exit(f"{' '.join(arguments)} failed with status {process.returncode}:\n{said[-3000:]}")
    if role == "prepare":
        return None
    with np.load(Path(folder, f"{role}.npz")) as saved:
        return Result(
            float(saved["arr_0"]), usage.ru_maxrss / 1e6, saved["arr_1"], time.perf_counter() - start
        )


def compare(name: str, scratch: Path, peers: str | None) -> bool:
    """Print a row for each variant of a case, and return whether all outputs agree."""
    case, agree = importlib.import_module(f"cases.{name}"), True
    python = peers if getattr(case, "OLD_PYTHON", False) else sys.executable
    if not python:
        print(f"| {case.TITLE} | needs --peers |")
        return True
    (folder := scratch.resolve() / name).mkdir(parents=True, exist_ok=True)
    for variant in getattr(case, "VARIANTS", ("",)):
        roles = {
            role: [name, role, str(folder), variant]
            for role in ("prepare", "ours", "peer", "limit")
            if hasattr(case, role)
        }
        if "prepare" in roles:
            measured(sys.executable, roles["prepare"], {})
        ours = measured(
            sys.executable, roles["ours"], case.settings(variant) if hasattr(case, "settings") else {}
        )
        cells = [f"{case.TITLE} {variant}".strip(), str(ours), "", "", "", ""]
        if "peer" in roles:
            first, *others = getattr(case, "PEER_SETTINGS", ({},))
            best = measured(python, roles["peer"], first)
            tries = (measured(python, roles["peer"], settings, 2.5 * best.waited) for settings in others)
            results = [best, *filter(None, tries)]
            if errors := getattr(case, "OUTPUT_IS_ERROR", False):
                results = [found for found in results if found.output <= ours.output] or [
                    min(results, key=lambda found: found.output)
                ]
            best = min(results, key=lambda found: found.seconds)
            cells[4] = f"errors {ours.output:.3f} and {best.output:.3f}" if errors else ""
            cells[2:4] = str(best), f"{best.seconds / ours.seconds:.1f}"
            if tolerance := case.TOLERANCE[variant] if isinstance(case.TOLERANCE, dict) else case.TOLERANCE:
                difference = np.sqrt(np.mean((ours.output - best.output) ** 2.0) / np.mean(best.output**2.0))
                agree &= bool(difference <= tolerance)
                cells[4] = f"{difference:.0e}" + ", too large" * (not difference <= tolerance)
        if "limit" in roles:
            limit = measured(sys.executable, roles["limit"], {})
            cells[5] = f"{limit.seconds / ours.seconds:.0%} of {limit.output}"
        print(f"| {' | '.join(cells)} |", flush=True)
    return agree


def main() -> None:
    """Run the named cases, or all."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument(
        "--scratch", type=Path, help="keeps the generated inputs, up to 13 GB, for another run"
    )
    parser.add_argument("--peers", help="the Python of the environment that peers.sh builds")
    parser.add_argument("--role", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.role:
        return run_role(*options.role)
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    print("| Job | darkmap | Peer | Ratio | Difference | Limit |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as spare:
        scratch = options.scratch or Path(spare)
        results = [compare(name, scratch, options.peers) for name in options.cases or CASES]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
