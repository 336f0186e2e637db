from darkmap.jobs import run_job
from darkmap.local.boxes.subcubes import choose_subcubes

run_job(choose_subcubes, snakemake)
