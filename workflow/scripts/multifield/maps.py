from darkmap.jobs import run_job
from darkmap.multifield.mapping import gather_maps

run_job(gather_maps, snakemake)
