from darkmap.jobs import run_job
from darkmap.local.results.performance_table import write_performance_table

run_job(write_performance_table, snakemake)
