from darkmap.jobs import run_job
from darkmap.lensing.training import gather_repeats

run_job(gather_repeats, snakemake)
