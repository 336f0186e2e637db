"""Time darkmap and its peers in one run, and check that they agree.

    benchmarks/compare.py [CASE ...] --scratch FOLDER --pylians PEERS/bin/python

A case is a module in cases/ with TITLE, TOLERANCE and the functions `ours` and `peer`, which take a folder and a
variant, and return seconds and an array. It may have VARIANTS, `prepare`, PYLIANS, and several PEER_SETTINGS, of
which the fastest counts. Each function runs in a process of its own, so that its peak memory is known.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CASES = sorted(path.stem for path in Path(__file__).with_name("cases").glob("*.py"))


def run_role(name: str, role: str, folder: str, variant: str) -> None:
    """Do one function's work in this process."""
    result = getattr(importlib.import_module(f"cases.{name}"), role)(Path(folder), variant)
    if result:
        np.savez(Path(folder, f"{role}.npz"), *result)


def measured(python: str, arguments: list[str], settings: dict[str, str]) -> tuple[float, float, np.ndarray]:
    """Return the seconds, peak gigabytes and output of one function."""
    _, role, folder, _ = arguments
    with tempfile.TemporaryFile("w+") as log:
        command = [python, __file__, "--role", *arguments]
        process = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{' '.join(arguments)} failed:\n{log.read()[-3000:]}")
    if role == "prepare":
        return 0, 0, np.empty(0)
    with np.load(Path(folder, f"{role}.npz")) as saved:
        return float(saved["arr_0"]), usage.ru_maxrss / 1e6, saved["arr_1"]


def compare(name: str, scratch: Path, pylians: str | None) -> bool:
    """Print a row for each variant of a case, and return whether all outputs agree."""
    case, agree = importlib.import_module(f"cases.{name}"), True
    python = pylians if getattr(case, "PYLIANS", False) else sys.executable
    if not python:
        print(f"| {case.TITLE} | needs --pylians |")
        return True
    (folder := scratch / name).mkdir(parents=True, exist_ok=True)
    for variant in getattr(case, "VARIANTS", ("",)):
        if hasattr(case, "prepare"):
            measured(sys.executable, [name, "prepare", str(folder), variant], {})
        seconds, memory, ours = measured(sys.executable, [name, "ours", str(folder), variant], {})
        tries = (
            measured(python, [name, "peer", str(folder), variant], settings)
            for settings in getattr(case, "PEER_SETTINGS", ({},))
        )
        peer_seconds, peer_memory, theirs = min(tries, key=lambda found: found[0])
        difference = np.sqrt(np.mean((ours - theirs) ** 2.0) / np.mean(theirs**2.0))
        agree &= bool(difference <= case.TOLERANCE)
        cells = [
            f"{case.TITLE} {variant}".strip(),
            f"{seconds:.3g} s, {memory:.1f} GB",
            f"{peer_seconds:.3g} s, {peer_memory:.1f} GB",
            f"{peer_seconds / seconds:.1f}",
            f"{difference:.0e}" + ", too large" * (not difference <= case.TOLERANCE),
        ]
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
    parser.add_argument("--pylians", help="the Python of the environment that peers.sh builds")
    parser.add_argument("--role", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.role:
        return run_role(*options.role)
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {', '.join(unknown)}")
    print("| Job | darkmap | Peer | Ratio | Difference |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as spare:
        scratch = options.scratch or Path(spare)
        results = [compare(name, scratch, options.pylians) for name in options.cases or CASES]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
