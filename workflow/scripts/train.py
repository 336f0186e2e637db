from darkmap.jobs import run_job
from darkmap.local.training import train_model

run_job(train_model, snakemake)
