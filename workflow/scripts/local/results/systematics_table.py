from darkmap.jobs import run_job
from darkmap.local.validation.systematics import write_systematics_table

run_job(write_systematics_table, snakemake)
