from darkmap.jobs import run_job
from darkmap.local.baseline import score_baselines

run_job(score_baselines, snakemake)
