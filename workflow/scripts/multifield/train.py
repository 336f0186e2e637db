from darkmap.jobs import run_job
from darkmap.multifield.training import train_model

run_job(train_model, snakemake)
