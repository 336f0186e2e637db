from darkmap.jobs import run_job
from darkmap.multifield.evaluation import score_model

run_job(score_model, snakemake)
