from darkmap.jobs import run_job
from darkmap.local.validation.outer_scores import score_outer

run_job(score_outer, snakemake)
