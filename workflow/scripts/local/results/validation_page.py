from darkmap.jobs import run_job
from darkmap.local.results.validation_page import write_validation_page

run_job(write_validation_page, snakemake)
