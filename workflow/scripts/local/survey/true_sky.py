from darkmap.jobs import run_job
from darkmap.local.maps.products import write_true_sky

run_job(write_true_sky, snakemake)
