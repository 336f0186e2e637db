from darkmap.jobs import run_job
from darkmap.local.nulls import score_nulls

run_job(score_nulls, snakemake)
