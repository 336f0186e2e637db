from darkmap.jobs import run_job
from darkmap.lensing.results import write_architecture

run_job(write_architecture, snakemake)
