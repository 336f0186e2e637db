from darkmap.jobs import run_job
from darkmap.lensing.listing import list_maps

run_job(list_maps, snakemake)
