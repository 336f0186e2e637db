from darkmap.jobs import run_job
from darkmap.lensing.reduction import reduce_maps

run_job(reduce_maps, snakemake)
