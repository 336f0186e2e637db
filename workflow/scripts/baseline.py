from darkmap.jobs import run_job
from darkmap.local.baseline import score_baseline

run_job(score_baseline, snakemake)
