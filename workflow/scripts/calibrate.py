from darkmap.jobs import run_job
from darkmap.local.finishing import finish_model

run_job(finish_model, snakemake)
