from darkmap.jobs import run_job
from darkmap.multifield.results import write_accuracy

run_job(write_accuracy, snakemake)
