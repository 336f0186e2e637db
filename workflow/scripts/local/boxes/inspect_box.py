from darkmap.jobs import run_job
from darkmap.local.boxes.inspection import inspect_box

run_job(inspect_box, snakemake)
