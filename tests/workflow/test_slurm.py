"""Run these under .ci/slurm, which starts a two-node Slurm.

Each job costs about 20 seconds. So the test starts from a finished run, unless DARKMAP_TEST_SLURM is `all`.
"""

import json
import os
import re
import shutil
import subprocess
import time

import pytest
import yaml

pytestmark = pytest.mark.skipif(not os.environ.get("DARKMAP_TEST_SLURM"), reason="run under .ci/slurm")

SITE = ["--profile", "slurm"]
SITE += ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=1", "--slurm-no-account"]
SITE += ["--seconds-between-status-checks=1", "--max-threads=2"]
SCORES = "scores/paper/on_fiducial.json"
LONGER = {"models": {"fiducial": {"training": {"steps_per_epoch": 150}}}}


def jobs(rule):
    """Return the id, state, memory and GPUs of each job of a rule that Slurm remembers."""
    listing = subprocess.check_output(["scontrol", "--oneliner", "show", "job"], text=True).splitlines()
    return [dict(re.findall(r"(\w+)=(\S+)", line)) for line in listing if f"Comment=rule_{rule}" in line]


def test_the_smoke_run_finishes_and_a_cancelled_training_resumes(fresh, finished, monkeypatch):
    whole = os.environ["DARKMAP_TEST_SLURM"] == "all"
    if not whole:
        shutil.copytree(finished.folder, fresh.folder, dirs_exist_ok=True)
        shutil.rmtree(fresh.folder / "results/smoke/logs")
        (fresh.folder / "results/smoke/simulations/test/grid_cic_1.25.h5").unlink()
    monkeypatch.setenv("DARKMAP_ALLOW_CPU", "1")  # the node's GPU is pretend
    log = fresh.folder / "results/smoke/logs/train/fiducial.log"
    targets = [] if whole else ["sample", "nulls", "figure3", f"results/smoke/local/{SCORES}"]
    with fresh.start(
        *targets,
        *SITE,
        "--config",
        "cluster={gpu_partition: gpu}",
        f"local={yaml.safe_dump(LONGER, default_flow_style=True).strip()}",
    ) as run:
        while not (log.exists() and "epoch 1:" in log.read_text()):
            assert run.poll() is None, fresh.output()
            time.sleep(0.05)
        (first,) = jobs("train_wildcards_fiducial")
        subprocess.run(["scancel", first["JobId"]], check=True)
        assert run.wait() == 0, fresh.output()

    assert 150 <= int(re.search(r"Resuming at step (\d+) of 300", log.read_text())[1]) < 300
    first, second = sorted(jobs("train_wildcards_fiducial"), key=lambda job: int(job["JobId"]))
    assert (first["JobState"], second["JobState"]) == ("CANCELLED", "COMPLETED")
    assert second["TresPerJob"].endswith("gpu:1")
    assert (second["NumTasks"], second["NumCPUs"]) == ("1", "2")
    assert int(second["MinMemoryNode"].rstrip("M")) > 1.4 * int(first["MinMemoryNode"].rstrip("M"))
    assert "TresPerJob" not in jobs("grid_part")[0]
    assert [jobs(rule)[0]["Partition"] for rule in ("grid_part", "sample", "nulls")] == ["cpu", "gpu", "gpu"]
    assert not jobs("figure")
    assert (fresh.results / f"figures/{'slices' if whole else 'history'}.png").exists()
    # The same seed gave the same scores in the local run, for the models whose settings are the same.
    assert jobs("score_wildcards_paper")
    for path in fresh.results.glob("scores/paper/*.json"):
        here, there = (
            json.loads((run.results / path.relative_to(fresh.results)).read_text())
            for run in (fresh, finished)
        )
        assert here["scores"] == there["scores"]


def test_a_site_that_wants_gres_gets_only_that(copy, monkeypatch):
    monkeypatch.setenv("DARKMAP_ALLOW_CPU", "1")
    copy.run("range_test", "--force", *SITE, "--config", "cluster={gpu_partition: gpu, gres: gpu}")
    job = max(jobs("range_test"), key=lambda job: int(job["JobId"]))
    assert job["TresPerNode"].endswith("gpu:1") and "TresPerJob" not in job
