import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest

from darkmap.runs import locks


@pytest.fixture(autouse=True)
def locked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    locks.sign()
    (locks.LOCKS / "0.output.lock").write_text("results/quickstart")


@contextmanager
def holder(name):
    script = f"from darkmap.runs import locks; locks.hold(locks.{name}); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        yield process
        process.kill()


def released():
    locks.release_dead((told := []).append)
    return not locks.LOCKS.exists(), " ".join(told)


def test_a_lock_stays_while_its_owner_lives_and_goes_when_it_is_killed():
    with holder("LAUNCHERS"):
        assert released() == (False, "Another run is alive in this folder.")
    assert released()[0]


def test_the_jobs_of_a_killed_run_are_waited_for():
    with holder("JOBS"):
        (waiting := threading.Thread(target=released)).start()
        waiting.join(0.2)
        assert locks.LOCKS.exists()
    waiting.join()
    assert not locks.LOCKS.exists()


@pytest.mark.parametrize(
    ("kind", "options", "proves"),
    [
        ("nfs4", "rw,local_lock=none", True),
        ("lustre", "rw,flock", True),
        ("lustre", "rw,localflock", False),
        ("gpfs", "rw", False),
    ],
)
def test_another_hosts_lock_goes_only_where_locks_reach_that_host(monkeypatch, kind, options, proves):
    (locks.LOCKS / "another-login-node.host").touch()
    mount = SimpleNamespace(mountpoint="/", fstype=kind, opts=options)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount])
    assert released()[0] == proves


def test_a_lock_of_unknown_owner_stays():
    next(locks.LOCKS.glob("*.host")).unlink()
    assert not released()[0]


def test_a_lock_stays_while_slurm_has_jobs_of_its_run(tmp_path, monkeypatch):
    (locks.STATE / "incomplete").mkdir()
    (locks.STATE / "incomplete/marker").write_text(json.dumps({"external_jobid": "17"}))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    (squeue := tmp_path / "squeue").touch(0o755)
    squeue.write_text("#!/bin/sh\necho 5; echo 17")
    assert "scancel 17" in released()[1] and locks.LOCKS.exists()
    squeue.write_text("#!/bin/sh\necho 5")
    assert released()[0]
