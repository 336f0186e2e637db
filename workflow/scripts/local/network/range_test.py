from darkmap.jobs import run_job
from darkmap.local.network.training import scan_learning_rates

run_job(scan_learning_rates, snakemake)
