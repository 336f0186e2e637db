from darkmap.jobs import run_job
from darkmap.local.validation.evaluation import score_model

run_job(score_model, snakemake)
