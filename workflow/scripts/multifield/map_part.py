from darkmap.jobs import run_job
from darkmap.multifield.mapping import map_part

run_job(map_part, snakemake)
