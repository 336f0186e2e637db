from darkmap.jobs import run_job
from darkmap.lensing.results import write_metrics

run_job(write_metrics, snakemake)
