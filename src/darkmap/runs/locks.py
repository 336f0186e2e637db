"""Removing Snakemake's lock after a crash, where its owner is provably dead.

Each launcher and each job holds a shared lock of the operating system, which ends with its process.
"""

import fcntl
import json
import os
import shutil
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

STATE = Path(".snakemake")
LOCKS, LAUNCHERS, JOBS = STATE / "locks", STATE / "launchers.lock", STATE / "jobs.lock"
# The mount options under which a network file system shows a lock to all of its hosts.
SHARED_LOCKING = {"nfs": "local_lock=none", "nfs4": "local_lock=none", "lustre": "flock"}


def hold(lock: Path) -> None:
    """Share a lock until this process ends. Some file systems have no locks."""
    with suppress(OSError):
        lock.parent.mkdir(exist_ok=True)
        fcntl.flock(os.open(lock, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH)


def sign() -> None:
    """Name this host among Snakemake's lock files, with which the name is removed."""
    LOCKS.mkdir(parents=True, exist_ok=True)
    (LOCKS / f"{socket.gethostname()}.host").touch()


def release_dead(tell: Callable[[str], None]) -> None:
    """Remove the lock of a killed run, or `tell` why it stays."""
    hosts = {path.stem for path in LOCKS.glob("*.host")}
    if not hosts or not any(LOCKS.glob("*.lock")):
        return
    if (others := hosts - {socket.gethostname()}) and not _locks_reach_other_hosts():
        tell(
            f"This folder was locked on {min(others)}. Run there or, if that run has ended, add --unlock once."
        )
        return
    try:
        with LAUNCHERS.open("a") as launchers, JOBS.open("a") as jobs:
            fcntl.flock(launchers, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if queued := _queued_jobs():
                tell(
                    f"A killed run still has jobs in Slurm. End them, and run again: scancel {' '.join(queued)}"
                )
                return
            tell("An earlier run was killed. This one resumes it as soon as all of its jobs have ended.")
            fcntl.flock(jobs, fcntl.LOCK_EX)
            shutil.rmtree(LOCKS)
    except BlockingIOError:
        tell("Another run is alive in this folder.")
    except (OSError, subprocess.CalledProcessError) as error:
        tell(
            f"Whether the run that locked this folder has ended is unknown ({error}). If so, add --unlock once."
        )


def _locks_reach_other_hosts() -> bool:
    import psutil

    here = STATE.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if here.is_relative_to(mount.mountpoint)]
    mount = max(reversed(mounts), key=lambda mount: len(mount.mountpoint))
    return SHARED_LOCKING.get(mount.fstype) in mount.opts.split(",")


def _queued_jobs() -> list[str]:
    submitted = set()
    for marker in (STATE / "incomplete").rglob("*"):
        with suppress(OSError, ValueError):  # a folder, or a marker that the crash cut short
            submitted.add(json.loads(marker.read_bytes()).get("external_jobid"))
    if submitted <= {None}:
        return []
    listed = subprocess.check_output(["squeue", "--noheader", "--array", "--format=%i"], text=True)
    return sorted(submitted.intersection(listed.split()))
