from darkmap.jobs import run_job
from darkmap.local.boxes.grid_jobs import grid_part

run_job(grid_part, snakemake)
