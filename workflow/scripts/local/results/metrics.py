from darkmap.jobs import run_job
from darkmap.local.results.metrics import write_metrics

run_job(write_metrics, snakemake)
