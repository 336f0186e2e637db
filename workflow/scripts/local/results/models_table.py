from darkmap.jobs import run_job
from darkmap.local.results.models_table import write_models_table

run_job(write_models_table, snakemake)
