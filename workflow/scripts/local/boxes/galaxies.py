from darkmap.jobs import run_job
from darkmap.local.boxes.galaxies import extract_galaxies

run_job(extract_galaxies, snakemake)
