from darkmap.jobs import run_job
from darkmap.multifield.search import choose_trial

run_job(choose_trial, snakemake)
