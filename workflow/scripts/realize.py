from darkmap.jobs import run_job
from darkmap.local.inference import realize

run_job(realize, snakemake)
