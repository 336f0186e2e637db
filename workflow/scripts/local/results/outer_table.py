from darkmap.jobs import run_job
from darkmap.local.results.outer_table import write_outer_table

run_job(write_outer_table, snakemake)
