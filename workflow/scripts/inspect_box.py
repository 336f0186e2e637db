from darkmap.jobs import run_job
from darkmap.local.inspection import inspect_box

run_job(inspect_box, snakemake)
