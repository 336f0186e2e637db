from darkmap.jobs import run_job
from darkmap.local.boxes.grid_jobs import reduce_grid

run_job(reduce_grid, snakemake)
