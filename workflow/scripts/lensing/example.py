from darkmap.jobs import run_job
from darkmap.lensing.example import save_example

run_job(save_example, snakemake)
