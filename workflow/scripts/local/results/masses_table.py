from darkmap.jobs import run_job
from darkmap.local.results.masses_table import write_masses_table

run_job(write_masses_table, snakemake)
