from darkmap.jobs import run_job
from darkmap.multifield.search import run_trial

run_job(run_trial, snakemake)
