from darkmap.jobs import run_job
from darkmap.local.systematics import write_systematics_table

run_job(write_systematics_table, snakemake)
