from darkmap.jobs import run_job
from darkmap.lensing.training import train_repeats

run_job(train_repeats, snakemake)
