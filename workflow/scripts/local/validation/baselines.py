from darkmap.jobs import run_job
from darkmap.local.validation.baselines import score_baselines

run_job(score_baselines, snakemake)
