from darkmap.jobs import run_job
from darkmap.local.validation.outer_sky import check_on_sky

run_job(check_on_sky, snakemake)
