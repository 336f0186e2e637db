from darkmap.jobs import run_job
from darkmap.local.maps.inference import realize

run_job(realize, snakemake)
