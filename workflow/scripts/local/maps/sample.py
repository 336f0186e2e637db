from darkmap.jobs import run_job
from darkmap.local.maps.inference import sample

run_job(sample, snakemake)
