from darkmap.jobs import run_job
from darkmap.local.gridding import grid_snapshot

run_job(grid_snapshot, snakemake)
