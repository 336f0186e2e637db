from darkmap.jobs import run_job
from darkmap.local.gridding import grid_part

run_job(grid_part, snakemake)
