from darkmap.jobs import run_job
from darkmap.lensing.results import write_accuracy

run_job(write_accuracy, snakemake)
